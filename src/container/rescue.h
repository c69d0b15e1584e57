/* Undoing a command that has run out of memory, from the spot where that happened. See struct rescue. */
#pragma once

#include "container/runtime.h"

/*
 * Ends the child and deletes the container, as any failure would. If memory runs out during that too, call it
 * again: it then does without the poststop hooks. In the child, it sends err to the runtime and exits.
 */
void rescue_undo(struct rescue *rescue, const struct error *err);
