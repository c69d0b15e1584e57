#include "guest/agent/fittings.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "sys/fd.h"

/* gVisor lacks TIOCGPTPEER. No command can have replaced the path, as none may mount anything. */
static int open_terminal(struct fittings *fittings, const struct order_settings *settings, int *theirs)
{
	char path[32];
	fittings->terminal = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (fittings->terminal < 0 || unlockpt(fittings->terminal) < 0 ||
	    ptsname_r(fittings->terminal, path, sizeof(path)) != 0)
		return -1;
	*theirs = open(path, O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (*theirs < 0 || order_set_up_terminal(*theirs, settings) < 0)
		return -1;
	return fcntl(fittings->terminal, F_DUPFD_CLOEXEC, 0);
}

/* Returns our end. */
static int open_pair(enum descriptor_kind kind, int *theirs)
{
	int ends[2];
	if ((kind == DESCRIPTOR_SOCKET ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
				       : pipe2(ends, O_CLOEXEC)) < 0)
		return -1;
	*theirs = ends[kind != DESCRIPTOR_INPUT];
	return ends[kind == DESCRIPTOR_INPUT];
}

static int open_fitting(struct fittings *fittings, struct lanes *lanes,
			const struct fittings_request *request, size_t index)
{
	struct frame_descriptor descriptor = request->descriptors[index];
	struct fitting *fitting = &fittings->list.items[index];
	if (descriptor.kind == DESCRIPTOR_COPY) {
		fitting->theirs = fcntl(fittings->list.items[descriptor.original].theirs, F_DUPFD_CLOEXEC, 0);
		return fitting->theirs;
	}
	scoped_fd ours = descriptor.kind == DESCRIPTOR_TERMINAL
				 ? open_terminal(fittings, &request->order->settings, &fitting->theirs)
				 : open_pair(descriptor.kind, &fitting->theirs);
	if (ours < 0 || fcntl(ours, F_SETFL, O_NONBLOCK) < 0)
		return -1;
	uint64_t id = request->command + 1 + 2 * index;
	if (descriptor.kind == DESCRIPTOR_INPUT) {
		lane_open_sink(lanes, &fitting->input, id, fd_take(&ours), descriptor.is_lent);
		return 0;
	}
	if (descriptor.kind != DESCRIPTOR_OUTPUT)
		lane_open_sink(lanes, &fitting->input, id, fcntl(ours, F_DUPFD_CLOEXEC, 0), false);
	lane_open_source(lanes, &fitting->output, id + 1, fd_take(&ours), false);
	return 0;
}

int fittings_open(struct oci_arena *arena, struct fittings *fittings, struct lanes *lanes,
		  const struct fittings_request *request, struct error *err)
{
	fittings->list.items = oci_new(arena, struct fitting, request->order->descriptor_count);
	for (size_t i = 0; i < request->order->descriptor_count; i++) {
		int number = request->descriptors[i].number;
		fittings->list.items[fittings->list.count++] = (struct fitting){ number, -1 };
		if (open_fitting(fittings, lanes, request, i) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot make the command's descriptor %d",
					  number);
	}
	return 0;
}

void fittings_let_go(struct fittings *fittings)
{
	for_each(fitting, fittings->list)
		fd_drop(&fitting->theirs);
}

void fittings_flush(struct fittings *fittings)
{
	for_each(fitting, fittings->list) {
		lane_close(&fitting->input);
		lane_flush(&fitting->output);
	}
}

bool fittings_are_flushed(const struct fittings *fittings)
{
	for_each(fitting, fittings->list)
		if (!lane_is_flushed(&fitting->output))
			return false;
	return true;
}

void fittings_close(struct fittings *fittings)
{
	fittings_let_go(fittings);
	for_each(fitting, fittings->list) {
		lane_remove(&fitting->input);
		lane_remove(&fitting->output);
	}
	fd_drop(&fittings->terminal);
}
