cleat_SOURCES += \
	%D%/command_line.c \
	%D%/command_line.h \
	%D%/launch.h \
	%D%/options.c \
	%D%/options.h \
	%D%/signal_name.c \
	%D%/signal_name.h \
	%D%/values.c
