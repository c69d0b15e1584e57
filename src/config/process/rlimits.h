/* process.rlimits and process.oomScoreAdj. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "libocispec/process.h"
#include "sys/error.h"

struct rlimit_plan {
	const char *name;
	int resource;
	struct rlimit value;
	size_t index; /* in process.rlimits */
};

struct rlimits_plan {
	size_t count;
	struct rlimit_plan limits[RLIM_NLIMITS];
	struct oci_i32 oom_score_adj;
};

int rlimits_plan(const struct oci_process *spec, struct rlimits_plan *plan, struct error *err);

/* What takes the host's privilege: higher hard limits and the OOM score. A pid of 0 is the caller. */
int rlimits_raise(const struct rlimits_plan *plan, int proc, pid_t pid, struct error *err);

/* Late, so that a low limit binds the program and not its set-up. */
int rlimits_set(const struct rlimits_plan *plan, struct error *err);
