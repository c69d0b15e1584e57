libsys_a_SOURCES += \
	%D%/remap.c \
	%D%/remap.h \
	%D%/self.c \
	%D%/self.h
