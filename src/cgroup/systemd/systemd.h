/* The systemd driver: systemd makes the cgroup, as a transient scope, and delegates it to us. */
#pragma once

#include "cgroup/settings/settings.h"

/* Pure. Sets plan->scope, from the rest of the plan. */
int cgroup_systemd_plan(struct oci_arena *arena, const struct cgroup_request *request,
			struct cgroup_plan *plan, struct error *err);

/* Chooses the system's or the user's systemd, for the record. Returns the scope's path below each mount. */
const char *cgroup_systemd_locate(struct oci_arena *arena, const struct cgroup_plan *plan,
				  struct cgroup_record *record, struct error *err);

/* Returns once pid is in the scope. */
int cgroup_systemd_start(struct oci_arena *arena, const struct cgroup_plan *plan,
			 const struct cgroup_record *record, pid_t pid, struct error *err);

/* Tells systemd of new limits, or its next reload would put the old ones back. */
int cgroup_systemd_update(const struct cgroup_record *record, const struct cgroup_limits *limits,
			  const struct cgroup_devices *devices, struct error *err);

/* Brings the caller to a cgroup from which the kernel lets it start a process in the container's. */
int cgroup_systemd_approach(struct oci_arena *arena, int proc, const struct cgroup_record *record,
			    struct error *err);

/* Leaves no unit behind, failed or not. */
int cgroup_systemd_stop(const struct cgroup_record *record, struct error *err);
