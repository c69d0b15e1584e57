cleat_guest_SOURCES += \
	%D%/wall.c \
	src/guest/agent/root.c \
	src/guest/agent/root.h
