libcontainer_a_SOURCES += \
	%D%/gate.c \
	%D%/gate.h \
	%D%/hold.c \
	%D%/hold.h \
	%D%/record.c \
	%D%/record.h \
	%D%/status.c \
	%D%/status.h \
	%D%/store.c \
	%D%/store.h
