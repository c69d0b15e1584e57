libcgroup_a_SOURCES += \
	%D%/dir.c \
	%D%/dir.h \
	%D%/layout.c \
	%D%/layout.h \
	%D%/lock.c \
	%D%/lock.h \
	%D%/path.c \
	%D%/path.h \
	%D%/text.c \
	%D%/text.h \
	%D%/tree.c \
	%D%/tree.h \
	%D%/wait.c \
	%D%/wait.h
