libconfig_a_SOURCES += \
	%D%/capabilities.c \
	%D%/capabilities.h \
	%D%/environment.c \
	%D%/environment.h \
	%D%/program.c \
	%D%/program.h \
	%D%/rlimits.c \
	%D%/rlimits.h \
	%D%/scheduling.c \
	%D%/scheduling.h \
	%D%/terminal.c \
	%D%/terminal.h \
	%D%/user.c \
	%D%/user.h
