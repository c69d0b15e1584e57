/*
 * What a container's process gets in place of its caller's streams, so that its output can be counted, and so
 * that it can neither turn a stream round nor change the caller's flags. Mostly that is a pipe, which the
 * runtime makes and the supervisor relays. A terminal, or a file as input, is opened anew instead.
 */
#pragma once

#include "config/plan.h"
#include "container/launch/streams.h"

struct pipes {
	int fds[STREAM_COUNT]; /* one side's descriptor for each stream, or -1 for one that has none */

	/* The rest is only on the runtime's side, for pipes_give_back. */
	int input_file;          /* shares its position with the process's input; or -1 */
	off_t input_start;       /* what that position was at first */
	int flags[STREAM_COUNT]; /* of a terminal that had to be passed on as it is; or -1 */
};
#define PIPES_NONE ((struct pipes){ .fds = { -1, -1, -1 }, .input_file = -1, .flags = { -1, -1, -1 } })
void pipes_close(struct pipes *pipes);
#define scoped_pipes __attribute__((cleanup(pipes_close))) struct pipes

/*
 * Makes the stand-ins that the plan needs, if any. ours gets the ends to relay, which do not block, and
 * theirs what the process is to have. Both begin as PIPES_NONE, and must be closed even after a failure.
 */
int pipes_make(const struct process_plan *plan, bool in_user_namespace, int proc,
	       const struct streams *callers, struct pipes *ours, struct pipes *theirs, struct error *err);

/* Makes one such pipe. Returns 0, or -1 with errno set. Ends that are set must be closed either way. */
int pipes_make_one(bool is_input, int *ours, int *theirs);

/* Returns the streams with each stand-in in the place of the one that it stands in for. */
struct streams pipes_substitute(const struct pipes *pipes, struct streams streams);

/* Once the process has ended, moves the caller's input past what was read, and restores the flags. */
void pipes_give_back(const struct pipes *ours, const struct streams *callers);
