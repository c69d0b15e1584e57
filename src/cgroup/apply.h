/* Making settings take effect. */
#pragma once

#include "cgroup/cgroup.h"

/*
 * Gives a v2 cgroup the controllers that settings need, through every ancestor. With all, it also gets
 * whichever others it can, for statistics and later updates.
 */
int cgroup_enable_controllers(struct oci_arena *arena, const struct cgroup_dir *dir,
			      const struct cgroup_settings *settings, bool all, struct error *err);

int cgroup_apply_settings(struct oci_arena *arena, const struct cgroup_dirs *dirs,
			  const struct cgroup_settings *settings, struct error *err);
