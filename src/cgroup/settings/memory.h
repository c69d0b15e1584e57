/* Converts linux.resources.memory into settings. Pure. */
#pragma once

#include "cgroup/settings/limits.h"

int cgroup_limits_memory(struct cgroup_limits *limits, const struct oci_memory *memory, struct error *err);
