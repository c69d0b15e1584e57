/*
 * A backend builds the walls that a plan asks for. It keeps no time, copies no stream and writes no report:
 * the keeper does those, in the same way for every backend. All of this runs in the keeper.
 */
#pragma once

#include "container/launch/streams.h"
#include "sandbox/plan.h"
#include "supervise/job.h"

/*
 * probe comes first. It is followed by describe, or by open, spawn and close. box is what probe has returned.
 * An error about an option has that option's policy key as its path: see sandbox_blame_option.
 */
struct sandbox_backend {
	enum sandbox_isolation isolation;

	/*
	 * Looks at the host, and works out how to give it this plan. It creates nothing, so there may be no
	 * further call. Returns the backend's own record of the sandbox, from rt's arena, or null.
	 */
	void *(*probe)(struct runtime *rt, const struct sandbox_plan *plan, struct error *err);

	/* What would be run, for --print-config. */
	const char *(*describe)(const void *box);

	/*
	 * Builds the sandbox, but runs nothing in it. With measures, the command's ending will have its CPU
	 * time and its peak of memory. After a failure nothing is left.
	 */
	int (*open)(void *box, struct streams streams, bool measures, struct error *err);

	/*
	 * Starts the command, and returns it as a job that has begun, or null. The job's workload
	 * (supervise/limits.h) has the backend's functions that kill the command and give its usage. Anything
	 * else that the backend has to wait for, it adds to loop.
	 */
	struct job *(*spawn)(void *box, struct loop *loop, struct error *err);

	/* Ends whatever still runs, and removes all that open has made. A failure is logged as a warning. */
	void (*close)(void *box);
};
