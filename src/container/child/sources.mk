libcontainer_a_SOURCES += \
	%D%/caller_checks.c \
	%D%/caller_checks.h \
	%D%/folder_modes.c \
	%D%/folder_modes.h \
	%D%/init.c \
	%D%/init.h \
	%D%/place.c \
	%D%/place.h \
	%D%/process.c \
	%D%/process.h \
	%D%/slice.c \
	%D%/slice.h \
	%D%/tiny_init.c \
	%D%/tiny_init.h
