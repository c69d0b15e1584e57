/* process.rlimits and process.oomScoreAdj. rlimits_plan is pure and runs in the runtime. */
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
	struct rlimit_plan limits[RLIM_NLIMITS]; /* one for each resource at most */
	struct oci_i32 oom_score_adj;
};

int rlimits_plan(const struct oci_process *spec, struct rlimits_plan *plan, struct error *err);

/*
 * Raises hard limits and sets the OOM score, which take the host's privilege. The child calls this with a pid
 * of 0, before it enters a user namespace. For a child that is born in one, the runtime calls it.
 */
int rlimits_raise(const struct rlimits_plan *plan, int proc, pid_t pid, struct error *err);

/* In the child. Sets the limits as late as possible, so that a low one does not break the set-up. */
int rlimits_set(const struct rlimits_plan *plan, struct error *err);

/* The planned soft limit of a resource. It is unset if there is none. */
struct oci_u64 rlimits_soft(const struct rlimits_plan *plan, int resource);
