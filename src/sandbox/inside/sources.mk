libsandbox_a_SOURCES += \
	%D%/init.c \
	%D%/init.h \
	%D%/order.c \
	%D%/order.h \
	%D%/program.c \
	%D%/program.h \
	%D%/shepherd.c \
	%D%/shepherd.h \
	%D%/sweep.c \
	%D%/sweep.h \
	%D%/transfer.c \
	%D%/transfer.h
