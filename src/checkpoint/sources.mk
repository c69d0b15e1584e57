libcheckpoint_a_SOURCES = \
	%D%/checkpoint.c \
	%D%/checkpoint.h \
	%D%/image_options.h \
	%D%/manifest.c \
	%D%/manifest.h \
	%D%/mounts.c \
	%D%/mounts.h \
	%D%/restore.c \
	%D%/restore_network.c \
	%D%/restore_network.h \
	%D%/restore_worker.c \
	%D%/restore_worker.h \
	%D%/session.c \
	%D%/session.h \
	%D%/stage.c \
	%D%/stage.h \
	%D%/streams.c \
	%D%/streams.h

include %D%/criu/sources.mk
