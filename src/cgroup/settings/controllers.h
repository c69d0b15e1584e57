/* Enables controllers on cgroup v2, where a cgroup has only those that every ancestor hands down. */
#pragma once

#include "cgroup/cgroup.h"

/*
 * Gives a v2 cgroup the controllers that settings need, through every ancestor. With all, it also gets
 * whichever others it can, for statistics and later updates.
 */
int cgroup_enable_controllers(struct oci_arena *arena, const struct cgroup_dir *dir,
			      const struct cgroup_settings *settings, bool all, struct error *err);
