/* Converts linux.resources, apart from the device rules, into control files and their values. Pure. */
#pragma once

#include "cgroup/settings/limits.h"

/* Appends to limits->settings. */
int cgroup_limits_convert(struct cgroup_limits *limits, const struct oci_resources *resources,
			  struct error *err);
