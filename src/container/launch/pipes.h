/*
 * Pipes that a container's process gets in place of its caller's streams, so that its output can be counted,
 * or so that it holds no descriptor of a host file. The runtime makes them, and the supervisor relays them.
 */
#pragma once

#include "config/supervision.h"
#include "container/launch/streams.h"

/* One end of each stream's pipe, or -1 for a stream that has none. */
struct pipes {
	int fds[STREAM_COUNT];
};
#define PIPES_NONE ((struct pipes){ { -1, -1, -1 } })
void pipes_close(struct pipes *pipes);
#define scoped_pipes __attribute__((cleanup(pipes_close))) struct pipes

/*
 * Makes the pipes that the plan needs, if any. ours gets the ends to relay, which do not block, and theirs
 * the other ends. Both begin as PIPES_NONE, and must be closed even after a failure.
 */
int pipes_make(const struct supervision_plan *plan, const struct streams *callers, struct pipes *ours,
	       struct pipes *theirs, struct error *err);

/* Returns the streams with each pipe in the place of the one that it stands in for. */
struct streams pipes_substitute(const struct pipes *pipes, struct streams streams);
