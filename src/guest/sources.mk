# These are unit-tested too.
monitor_sources = \
	%D%/monitor/claims.c \
	%D%/monitor/claims.h \
	%D%/monitor/errand.c \
	%D%/monitor/errand.h \
	%D%/monitor/log_tail.c \
	%D%/monitor/log_tail.h \
	%D%/monitor/monitor.c \
	%D%/monitor/monitor.h \
	%D%/monitor/outlets.c \
	%D%/monitor/outlets.h \
	%D%/wire/buffer.c \
	%D%/wire/buffer.h \
	%D%/wire/frame.c \
	%D%/wire/frame.h \
	%D%/wire/lane.c \
	%D%/wire/lane.h \
	%D%/wire/link.c \
	%D%/wire/link.h \
	%D%/wire/ports.c \
	%D%/wire/ports.h

# Like the doctor, this is linked with no archive of ours, so it lists the files that it uses from lower layers.
cleat_guest_SOURCES = \
	$(monitor_sources) \
	%D%/main.c \
	%D%/wall.h \
	%D%/agent/agent.c \
	%D%/agent/agent.h \
	%D%/agent/command.c \
	%D%/agent/command.h \
	%D%/agent/fittings.c \
	%D%/agent/fittings.h \
	%D%/agent/furnish.c \
	%D%/agent/furnish.h \
	%D%/agent/keys.c \
	%D%/agent/keys.h \
	%D%/agent/launch.c \
	%D%/agent/launch.h \
	%D%/monitor/process.c \
	%D%/monitor/process.h \
	src/supervise/loop.c \
	src/sandbox/guest/label.c \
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
	src/sys/interrupt.c \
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
