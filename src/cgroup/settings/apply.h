/* Making settings take effect. */
#pragma once

#include "cgroup/cgroup.h"

/* v1 shows no memory limit as the most pages that fit in 63 bits, which is above this. */
#define CGROUP_V1_NO_LIMIT (INT64_MAX / 2)

/*
 * Gives a v2 cgroup the controllers that settings need, through every ancestor. With all, it also gets
 * whichever others it can, for statistics and later updates.
 */
int cgroup_enable_controllers(struct oci_arena *arena, const struct cgroup_dir *dir,
			      const struct cgroup_settings *settings, bool all, struct error *err);

int cgroup_apply_settings(struct oci_arena *arena, const struct cgroup_dirs *dirs,
			  const struct cgroup_settings *settings, const struct log *log, struct error *err);
