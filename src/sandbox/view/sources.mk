libsandbox_a_SOURCES += \
	%D%/builder.c \
	%D%/builder.h \
	%D%/system.c \
	%D%/system.h
