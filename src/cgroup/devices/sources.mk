libcgroup_a_SOURCES += \
	%D%/bpf.c \
	%D%/devices.c \
	%D%/devices.h \
	%D%/v1.c
