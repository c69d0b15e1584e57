# Like the doctor, this is linked with no archive of ours, so it lists the files that it uses from lower layers.
cleat_guest_SOURCES = \
	%D%/main.c \
	%D%/wall.h \
	src/sandbox/guest/spec.c \
	src/sandbox/inside/order.c \
	src/sandbox/inside/program.c \
	src/sandbox/inside/transfer.c \
	src/container/child/place.c \
	src/container/launch/streams.c \
	src/config/process/environment.c \
	src/config/process/program.c \
	src/config/process/rlimits.c \
	src/config/process/terminal.c \
	src/cgroup/entry.c \
	src/sys/clock.c \
	src/sys/error.c \
	src/sys/family.c \
	src/sys/fd.c \
	src/sys/file.c \
	src/sys/json_file.c \
	src/sys/netlink.c \
	src/sys/procfs.c \
	src/sys/root.c \
	src/sys/task.c \
	src/sys/unix_socket.c \
	src/sys/text/escape.c \
	src/sys/text/names.c \
	src/sys/text/number.c \
	src/sys/text/path.c \
	src/sys/text/strings.c \
	libocispec/arena.c \
	libocispec/keys.c \
	libocispec/layout.c \
	libocispec/list.c \
	libocispec/reader.c \
	libocispec/syntax.c \
	libocispec/tree.c \
	libocispec/types.c \
	libocispec/unicode.c \
	libocispec/writer.c

include %D%/gvisor/sources.mk
include %D%/microvm/sources.mk
