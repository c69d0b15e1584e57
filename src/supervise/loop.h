/*
 * The one poll loop of a process that stays with its commands. Whatever has to be waited for is registered as
 * a source. In each turn the loop asks every source what it waits for, polls, and calls those that are ready.
 */
#pragma once

#include <poll.h>

#include "libocispec/arena.h"
#include "libocispec/types.h"
#include "sys/error.h"

#define LOOP_NEVER UINT64_MAX
#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS (1000 * MILLISECOND_NS)

/* What a source waits for in one turn. */
struct loop_wait {
	int fd;            /* or -1 */
	short events;      /* as for poll */
	uint64_t deadline; /* the time, by clock_now_ns, at which the next turn is due; or LOOP_NEVER */
};

/* Each function returns 0, or -1 to make loop_run fail. None may count on the order of the sources. */
struct loop_source {
	/* Called in every turn. It does whatever is due, and fills in *wait, which begins as "nothing". */
	int (*prepare)(void *context, struct loop_wait *wait, struct error *err);
	/* Called if poll has reported on wait->fd. It may be null for a source that never sets that. */
	int (*ready)(void *context, short revents, struct error *err);
	void *context;
};

/* Set arena, and zero the rest. */
struct loop {
	struct oci_arena *arena;
	struct OCI_LIST(const struct loop_source *) sources; /* a null is a free slot */
	struct OCI_LIST(struct pollfd) events;               /* one for each slot */
	bool stopping;
};

/* The source must stay at its address until it is removed. */
void loop_add(struct loop *loop, const struct loop_source *source);

/* Does nothing if the source is not registered. */
void loop_remove(struct loop *loop, const struct loop_source *source);

/* Takes turns until a source fails or calls loop_stop. */
int loop_run(struct loop *loop, struct error *err);

/* Makes loop_run return before it would poll again. */
void loop_stop(struct loop *loop);
