libcleat_a_SOURCES += \
	src/sandbox/result.c \
	src/sandbox/result.h \
	src/sandbox/sandbox.c \
	src/sandbox/sandbox.h \
	src/sandbox/settings.c \
	src/sandbox/settings.h \
	src/sandbox/spec.c \
	src/sandbox/spec.h \
	src/sandbox/syscalls.c \
	src/sandbox/syscalls.h \
	src/sandbox/view.c \
	src/sandbox/view.h
