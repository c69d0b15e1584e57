libcgroup_a_SOURCES += \
	%D%/bpf.c \
	%D%/bpf.h \
	%D%/devices.c \
	%D%/devices.h \
	%D%/v1.c \
	%D%/v1.h
