libcleat_a_SOURCES += \
	src/diagnose/check.h \
	src/diagnose/check_bundle.c \
	src/diagnose/check_host.c \
	src/diagnose/check_json.c \
	src/diagnose/explain.c \
	src/diagnose/explain.h \
	src/diagnose/explain_json.c \
	src/diagnose/obstacles.c \
	src/diagnose/obstacles.h \
	src/diagnose/probes.c \
	src/diagnose/probes.h \
	src/diagnose/problems.c \
	src/diagnose/problems.h \
	src/diagnose/trial.c \
	src/diagnose/trial.h \
	src/diagnose/weaknesses.c
