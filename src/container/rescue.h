/*
 * An allocation never returns a failure, so a command that runs out of memory cannot unwind. This is what it
 * has in hand, kept up to date so that it can be undone from the spot.
 */
#pragma once

#include <stdbool.h>

#include "sys/error.h"

struct rescue {
	struct container *container; /* claimed by this command, and still open */
	struct launch *launch;       /* of a child that is being set up */
	bool in_child;               /* we are that child */
	bool tried;                  /* rescue_undo has already begun to delete the container */
};

/*
 * Ends the child and deletes the container, as any failure would. If memory runs out during that too, call it
 * again: it then does without the poststop hooks. In the child, it sends err to the runtime and exits.
 */
void rescue_undo(struct rescue *rescue, const struct error *err);
