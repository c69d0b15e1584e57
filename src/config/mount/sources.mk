libconfig_a_SOURCES += \
	%D%/contents.c \
	%D%/contents.h \
	%D%/copy_up.c \
	%D%/copy_up.h \
	%D%/flags.c \
	%D%/flags.h \
	%D%/options.c \
	%D%/plan.c \
	%D%/plan.h \
	%D%/tree.c \
	%D%/tree.h
