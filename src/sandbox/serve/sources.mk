libsandbox_a_SOURCES += \
	%D%/answer.c \
	%D%/answer.h \
	%D%/control.c \
	%D%/control.h \
	%D%/once.c \
	%D%/once.h \
	%D%/request.c \
	%D%/request.h
