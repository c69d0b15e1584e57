/* Converts linux.resources.blockIO into settings. Pure. */
#pragma once

#include "cgroup/settings/limits.h"

int cgroup_limits_io(struct cgroup_limits *limits, const struct oci_block_io *io, struct error *err);

/* Maps v1's weight of 10 to 1000 onto v2's of 1 to 10000. Less than 10 counts as 10. */
uint64_t cgroup_limits_io_weight(uint64_t weight);
