/*
 * Freezes a container for a moment, while a command does something that its processes must not see or outrun.
 */
#pragma once

#include <signal.h>

#include "cgroup/cgroup.h"

struct cgroup_hold {
	bool frozen;   /* false if freezing failed or the container was paused; release then does nothing */
	sigset_t mask; /* the caller's signal mask, to restore */
};

/* Blocks the caller's signals until the release, so that none can end it with the container frozen. */
struct cgroup_hold cgroup_freezer_hold(const struct cgroup_record *record);
void cgroup_freezer_release(const struct cgroup_record *record, const struct cgroup_hold *hold);

/* A process in a v1 freezer dies only once thawed. Thaws the container's cgroup and all below it. */
int cgroup_freezer_thaw_v1(const struct cgroup_record *record, struct error *err);
