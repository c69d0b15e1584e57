cleat_guest_SOURCES += \
	%D%/wall.c
