libcgroup_a_SOURCES += \
	%D%/apply.c \
	%D%/apply.h \
	%D%/controllers.c \
	%D%/controllers.h \
	%D%/cpu.c \
	%D%/cpu.h \
	%D%/io.c \
	%D%/io.h \
	%D%/limits.c \
	%D%/limits.h \
	%D%/memory.c \
	%D%/memory.h \
	%D%/settings.c \
	%D%/settings.h
