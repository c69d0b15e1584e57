libconfig_a_SOURCES += \
	%D%/devices.c \
	%D%/devices.h \
	%D%/devices_host.c \
	%D%/enter.c \
	%D%/helper.c \
	%D%/helper.h \
	%D%/mount.c \
	%D%/mount.h \
	%D%/mount_cgroup.c \
	%D%/mount_cgroup.h \
	%D%/mount_target.c \
	%D%/mount_target.h \
	%D%/plan.c \
	%D%/plan.h \
	%D%/restrict.c \
	%D%/rootfs.c \
	%D%/rootfs.h \
	%D%/site.c \
	%D%/site.h \
	%D%/sources.c \
	%D%/sources.h \
	%D%/stage.c \
	%D%/stage.h \
	%D%/stage_kernel.c \
	%D%/stage_kernel.h
