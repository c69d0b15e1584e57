/*
 * The relay carries every connection into and out of a sandbox. It is a process of its own, and confined,
 * because it reads hostile bytes from both sides. One event loop does all, and nothing in it blocks.
 *
 * On its control socket it first sends a struct error, whose message is empty if the network works. It then
 * answers each question with a struct refusals, cut off after the last item, and empties its list. It exits
 * when the keeper hangs up.
 */
#pragma once

#include "sandbox/network/plan.h"
#include "sys/fd.h"

enum egress_question {
	EGRESS_TELL,
	EGRESS_FLUSH, /* answered once all that the sandbox has sent has left, or after EGRESS_FLUSH_MS */
};
enum { EGRESS_FLUSH_MS = 1000 };

/* Runs in a new child of the keeper. published are the listeners of the plan's publications. */
_Noreturn void egress_run(const struct network_plan *plan, int control, int builder,
			  struct fd_list published);
