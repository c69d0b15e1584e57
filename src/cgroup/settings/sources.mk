libcgroup_a_SOURCES += \
	%D%/apply.c \
	%D%/apply.h \
	%D%/controllers.c \
	%D%/cpu.c \
	%D%/io.c \
	%D%/memory.c \
	%D%/settings.c \
	%D%/settings.h
