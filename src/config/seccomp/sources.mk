libconfig_a_SOURCES += \
	%D%/abi.c \
	%D%/abi.h \
	%D%/cache.c \
	%D%/cache.h \
	%D%/compile.c \
	%D%/compile.h \
	%D%/conditions.c \
	%D%/conditions.h \
	%D%/notice.c \
	%D%/notice.h \
	%D%/plan.c \
	%D%/plan.h \
	%D%/program.c \
	%D%/program.h \
	%D%/seccomp.c \
	%D%/seccomp.h \
	%D%/watch.c \
	%D%/watch.h
