/* Converts linux.resources.cpu into settings. Pure. */
#pragma once

#include "cgroup/settings/limits.h"

int cgroup_limits_cpu(struct cgroup_limits *limits, const struct oci_cpu *cpu, struct error *err);

/* Maps v1's 2 to 262144 shares onto v2's weight of 1 to 10000, and the default of 1024 onto that of 100. */
uint64_t cgroup_limits_cpu_weight(uint64_t shares);
