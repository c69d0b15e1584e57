libsandbox_a_SOURCES += \
	%D%/connection.c \
	%D%/connection.h \
	%D%/copy.c \
	%D%/copy.h \
	%D%/door.c \
	%D%/door.h \
	%D%/guards.c \
	%D%/guards.h \
	%D%/kept.c \
	%D%/kept.h \
	%D%/plumbing.c \
	%D%/plumbing.h \
	%D%/site.h \
	%D%/sole.c \
	%D%/sole.h \
	%D%/task.c \
	%D%/task.h
