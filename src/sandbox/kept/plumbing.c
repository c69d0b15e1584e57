#include "sandbox/kept/plumbing.h"

#include <fcntl.h>

#include "sys/clock.h"
#include "sys/fd.h"

/* No limit of the sandbox counts the keeper's time, so a process that floods its output is slowed down. */
#define DRAIN_INTERVAL_NS (100 * MILLISECOND_NS)
enum { MOST_DROPPED_IN_INTERVAL = 1 << 20 };

int plumbing_make_pipes(struct plumbing *plumbing, struct pipes *theirs, struct error *err)
{
	struct stat files[STREAM_COUNT];
	for (size_t i = 0; i < STREAM_COUNT; i++) {
		if (fstat(plumbing->callers.fds[i], &files[i]) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot examine the standard streams");
		/* Two streams that go to one place share a pipe, which keeps their order. */
		bool is_shared = i == STREAM_ERRORS && files[i].st_dev == files[STREAM_OUTPUT].st_dev &&
				 files[i].st_ino == files[STREAM_OUTPUT].st_ino;
		int result = 0;
		if (is_shared)
			result = theirs->fds[i] = fcntl(theirs->fds[STREAM_OUTPUT], F_DUPFD_CLOEXEC, 0);
		else if (i != STREAM_INPUT || !streams_is_null(&files[i]))
			result = pipes_make_one(i == STREAM_INPUT, &plumbing->pipes.fds[i], &theirs->fds[i]);
		if (result < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot make a pipe for descriptor %zu", i);
	}
	return 0;
}

static int await_output(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	struct drain *drain = context;
	uint64_t now = clock_now_ns();
	if (now >= drain->interval_end) {
		drain->interval_end = now + DRAIN_INTERVAL_NS;
		drain->dropped = 0;
	}
	if (drain->dropped < MOST_DROPPED_IN_INTERVAL)
		*wait = (struct loop_wait){ *drain->fd, POLLIN, LOOP_NEVER };
	else
		wait->deadline = drain->interval_end;
	return 0;
}

static int drop_output(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	struct drain *drain = context;
	char bytes[16 << 10];
	ssize_t length = read(*drain->fd, bytes, sizeof(bytes));
	drain->dropped += length > 0 ? (size_t)length : 0;
	if (length == 0 || (length < 0 && errno != EAGAIN))
		fd_drop(drain->fd);
	return 0;
}

static void close_callers(struct plumbing *plumbing)
{
	for (size_t i = 0; i < STREAM_COUNT; i++)
		fd_drop(&plumbing->callers.fds[i]);
}

void plumbing_disconnect(struct plumbing *plumbing, struct loop *loop)
{
	int *pipes = plumbing->pipes.fds;
	close_callers(plumbing);
	fd_drop(&pipes[STREAM_INPUT]);
	plumbing->drains[0].fd = plumbing->terminal >= 0 ? &plumbing->terminal : &pipes[STREAM_OUTPUT];
	plumbing->drains[1].fd = &pipes[STREAM_ERRORS];
	for (size_t i = 0; i < COUNT(plumbing->drains); i++) {
		struct drain *drain = &plumbing->drains[i];
		drain->source = (struct loop_source){ await_output, drop_output, drain };
		loop_add(loop, &drain->source);
	}
}

void plumbing_close(struct plumbing *plumbing, struct loop *loop)
{
	for (size_t i = 0; i < COUNT(plumbing->drains); i++)
		loop_remove(loop, &plumbing->drains[i].source);
	close_callers(plumbing);
	pipes_close(&plumbing->pipes);
	fd_drop(&plumbing->terminal);
}
