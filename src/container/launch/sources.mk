libcontainer_a_SOURCES += \
	%D%/channel.c \
	%D%/channel.h \
	%D%/launch.c \
	%D%/launch.h \
	%D%/notify.c \
	%D%/notify.h \
	%D%/pipes.c \
	%D%/pipes.h \
	%D%/streams.c \
	%D%/streams.h
