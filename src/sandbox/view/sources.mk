libsandbox_a_SOURCES += \
	%D%/builder.c \
	%D%/builder.h \
	%D%/cwd.c \
	%D%/cwd.h \
	%D%/devices.c \
	%D%/devices.h \
	%D%/masks.c \
	%D%/masks.h \
	%D%/pins.c \
	%D%/pins.h \
	%D%/shares.c \
	%D%/shares.h \
	%D%/settings.c \
	%D%/settings.h \
	%D%/system.c \
	%D%/system.h
