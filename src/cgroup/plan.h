/* The part of planning that create and update share. */
#pragma once

#include "cgroup/settings/limits.h"

/*
 * Pure. Converts resources into limits->settings, and refuses what limits->dirs cannot enforce. Unless
 * devices is null it receives the device table, which stays empty if the caller has no power to set one.
 */
int cgroup_plan_resources(const struct cgroup_request *request, const struct oci_resources *resources,
			  struct cgroup_limits *limits, struct cgroup_devices *devices, struct error *err);

/* Sets the remedy for a rootless caller who lacks a cgroup. */
void cgroup_suggest_delegation(struct error *err);
