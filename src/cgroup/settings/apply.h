/* Writes settings to their control files. */
#pragma once

#include "cgroup/cgroup.h"

/* v1 shows "no memory limit" as the most whole pages that fit in 63 bits, which is above this value. */
#define CGROUP_V1_NO_LIMIT (INT64_MAX / 2)

/* Stops at the first setting that the kernel refuses. Those written before it stay. log may be null. */
int cgroup_apply_settings(struct oci_arena *arena, const struct cgroup_dirs *dirs,
			  const struct cgroup_settings *settings, const struct log *log, struct error *err);
