libsandbox_a_SOURCES = \
	%D%/report.c \
	%D%/report.h \
	%D%/sandbox.c \
	%D%/sandbox.h \
	%D%/settings.c \
	%D%/settings.h \
	%D%/spec.c \
	%D%/spec.h \
	%D%/syscalls.c \
	%D%/syscalls.h \
	%D%/view.c \
	%D%/view.h
