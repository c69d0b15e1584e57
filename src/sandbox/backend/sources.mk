libsandbox_a_SOURCES += \
	%D%/backend.h \
	%D%/box.c \
	%D%/box.h \
	%D%/choose.c \
	%D%/choose.h \
	%D%/namespaces.c \
	%D%/namespaces.h \
	%D%/namespaces_config.c \
	%D%/namespaces_config.h \
	%D%/namespaces_errors.c \
	%D%/namespaces_errors.h \
	%D%/syscalls.c \
	%D%/syscalls.h
