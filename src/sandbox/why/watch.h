/*
 * The keeper's side of --why. It starts the watcher (watcher.h), and from then on only asks what that has
 * seen. In a sandbox without --why there is no watcher, and these functions do nothing.
 */
#pragma once

#include "container/container.h"
#include "sandbox/plan.h"
#include "sandbox/why/sighting.h"

/* Gathers what is seen while it is on the watch's list. Set arena, and zero the rest. */
struct watch_tally {
	struct oci_arena *arena;
	struct watch_tally *next;
	struct sightings sightings;
};

struct watch {
	int watcher; /* a pidfd */
	int control; /* a socket to it */
	uint64_t questions;
	bool is_late, has_died;
	struct watch_tally *tallies;
};
#define WATCH_NOT_STARTED ((struct watch){ .watcher = -1, .control = -1 })

/* Call it before the sandbox's command starts. It takes init's listener. */
int watch_start(struct watch *watch, struct runtime *rt, const struct sandbox_plan *plan, struct child *init,
		struct error *err);

/* These two wait for the watcher to catch up, which takes a moment at most. The second is safe to repeat. */
void watch_begin_tally(struct watch *watch, struct watch_tally *tally);
void watch_end_tally(struct watch *watch, struct watch_tally *tally);

void watch_close(struct watch *watch);
