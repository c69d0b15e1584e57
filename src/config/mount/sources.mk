libconfig_a_SOURCES += \
	%D%/cgroup.c \
	%D%/cgroup.h \
	%D%/copy_up.c \
	%D%/copy_up.h \
	%D%/flags.c \
	%D%/flags.h \
	%D%/helper.c \
	%D%/mount.c \
	%D%/mount.h \
	%D%/options.c \
	%D%/plan.c \
	%D%/plan.h \
	%D%/target.c \
	%D%/target.h \
	%D%/tree.c \
	%D%/tree.h
