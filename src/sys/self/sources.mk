libsys_a_SOURCES += \
	%D%/cargo.c \
	%D%/cargo.h \
	%D%/remap.c \
	%D%/remap.h \
	%D%/self.c \
	%D%/self.h
