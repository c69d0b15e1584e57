/* The part of planning that create and update share. */
#pragma once

#include "cgroup/settings/settings.h"

/*
 * Pure. Converts resources for limits->dirs, and refuses what those cannot enforce. devices is filled only
 * if it is not null, and stays empty where device rules are beyond the caller's power.
 */
int cgroup_plan_resources(const struct cgroup_request *request, const struct oci_resources *resources,
			  struct cgroup_limits *limits, struct cgroup_devices *devices, struct error *err);

void cgroup_suggest_delegation(struct error *err);
