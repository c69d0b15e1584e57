libconfig_a_SOURCES += \
	%D%/idmap.c \
	%D%/idmap.h \
	%D%/namespaces.c \
	%D%/namespaces.h \
	%D%/net_devices.c \
	%D%/net_devices.h \
	%D%/sysctl.c \
	%D%/sysctl.h
