libcgroup_a_SOURCES += \
	%D%/oom.c \
	%D%/rdt.c \
	%D%/stats.c \
	%D%/stats.h \
	%D%/thrash.c \
	%D%/thrash.h \
	%D%/usage.c \
	%D%/usage.h
