/*
 * The streams of a command in a kept sandbox. Processes that it leaves behind outlast its client, so they
 * must hold nothing of that client's: unlike a one-off command, it gets a pipe even for a file or a terminal.
 */
#pragma once

#include "supervise/job.h"

struct plumbing {
	struct streams callers; /* each is -1 once it has been closed */
	struct pipes pipes;     /* our ends of the command's */
	int terminal;           /* the master side of the command's, or -1 */

	struct drain {
		int *fd;
		size_t dropped;        /* since the interval began */
		uint64_t interval_end; /* by clock_now_ns */
		struct loop_source source;
	} drains[2];
};
#define PLUMBING_NONE ((struct plumbing){ { { -1, -1, -1 } }, PIPES_NONE, .terminal = -1 })

/* theirs gets the command's ends of the pipes, with -1 for /dev/null. They must be closed even on failure. */
int plumbing_make_pipes(struct plumbing *plumbing, struct pipes *theirs, struct error *err);

/*
 * Once the relay is over, this lets go of the client's streams. Further output is read and dropped, so that a
 * server in the background neither blocks nor gets SIGPIPE. The plumbing must not move afterwards.
 */
void plumbing_disconnect(struct plumbing *plumbing, struct loop *loop);

void plumbing_close(struct plumbing *plumbing, struct loop *loop);
