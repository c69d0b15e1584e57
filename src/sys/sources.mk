libsys_a_SOURCES = \
	%D%/clock.c \
	%D%/clock.h \
	%D%/error.c \
	%D%/error.h \
	%D%/error_code.h \
	%D%/family.c \
	%D%/family.h \
	%D%/fd.c \
	%D%/fd.h \
	%D%/file.c \
	%D%/file.h \
	%D%/host.c \
	%D%/host.h \
	%D%/interrupt.c \
	%D%/interrupt.h \
	%D%/json_file.c \
	%D%/json_file.h \
	%D%/library.c \
	%D%/library.h \
	%D%/log.c \
	%D%/log.h \
	%D%/netlink.c \
	%D%/netlink.h \
	%D%/procfs.c \
	%D%/procfs.h \
	%D%/root.c \
	%D%/root.h \
	%D%/subprocess.c \
	%D%/subprocess.h \
	%D%/task.c \
	%D%/task.h \
	%D%/unix_socket.c \
	%D%/unix_socket.h

include %D%/self/sources.mk
include %D%/text/sources.mk
