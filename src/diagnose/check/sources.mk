libdiagnose_a_SOURCES += \
	%D%/bundle.c \
	%D%/check.h \
	%D%/host.c \
	%D%/json.c \
	%D%/network_trial.c \
	%D%/network_trial.h \
	%D%/obstacles.c \
	%D%/obstacles.h \
	%D%/policy.c \
	%D%/probes.c \
	%D%/probes.h \
	%D%/problems.c \
	%D%/problems.h \
	%D%/pruning.c \
	%D%/pruning.h \
	%D%/trial.c \
	%D%/trial.h
