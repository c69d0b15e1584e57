libsupervise_a_SOURCES = \
	%D%/relay.c \
	%D%/relay.h \
	%D%/supervise.c \
	%D%/supervise.h \
	%D%/watch.c \
	%D%/watch.h
