libsandbox_a_SOURCES += \
	%D%/aliases.c \
	%D%/aliases.h \
	%D%/builder.c \
	%D%/builder.h \
	%D%/covers.c \
	%D%/covers.h \
	%D%/cwd.c \
	%D%/cwd.h \
	%D%/devices.c \
	%D%/devices.h \
	%D%/hard_links.c \
	%D%/hard_links.h \
	%D%/masks.c \
	%D%/masks.h \
	%D%/pins.c \
	%D%/pins.h \
	%D%/program.c \
	%D%/program.h \
	%D%/read_only.c \
	%D%/read_only.h \
	%D%/shares.c \
	%D%/shares.h \
	%D%/settings.c \
	%D%/settings.h \
	%D%/system.c \
	%D%/system.h
