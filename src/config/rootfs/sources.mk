libconfig_a_SOURCES += \
	%D%/devices.c \
	%D%/devices.h \
	%D%/devices_host.c \
	%D%/enter.c \
	%D%/plan.c \
	%D%/restrict.c \
	%D%/rootfs.c \
	%D%/rootfs.h \
	%D%/sources.c
