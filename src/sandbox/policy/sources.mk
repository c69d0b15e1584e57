libsandbox_a_SOURCES += \
	%D%/forms.c \
	%D%/forms.h \
	%D%/paths.c \
	%D%/paths.h
