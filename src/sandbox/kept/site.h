/* A kept sandbox, as the commands that run in it know it. */
#pragma once

#include "sandbox/services.h"

struct site {
	const struct sandbox *sandbox;
	struct sandbox_entrance entrance;
	struct loop *loop;
	struct services *services;
	struct job *job; /* the sandbox's own, whose limits bound the whole */

	uint64_t commands_begun;
	uint64_t refused_forks;  /* in the cgroups of commands that are over */
	size_t commands_running; /* those that are still to be answered */
	uint64_t last_used;      /* when one was last answered, by clock_now_ns */
};
