libsandbox_a_SOURCES += \
	%D%/namespaces.c \
	%D%/namespaces.h \
	%D%/namespaces_config.c \
	%D%/namespaces_config.h \
	%D%/syscalls.c \
	%D%/syscalls.h
