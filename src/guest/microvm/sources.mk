cleat_guest_SOURCES += \
	%D%/device.c \
	%D%/device.h \
	%D%/file_server.c \
	%D%/file_server.h \
	%D%/inside.c \
	%D%/machine.c \
	%D%/machine.h \
	%D%/outside.c \
	%D%/trees.c \
	%D%/trees.h \
	%D%/view_cache.c \
	%D%/view_cache.h \
	src/guest/agent/root.c \
	src/guest/agent/root.h \
	src/sandbox/guest/microvm_settings.h
