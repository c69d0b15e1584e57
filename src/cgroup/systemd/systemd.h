/* The systemd driver: systemd makes the cgroup, as a transient scope, and delegates it to us. */
#pragma once

#include "cgroup/settings/limits.h"

/* Pure. Sets plan->scope, from the rest of the plan. */
int cgroup_systemd_plan(struct oci_arena *arena, const struct cgroup_request *request,
			struct cgroup_plan *plan, struct error *err);

/*
 * Chooses between the system's and the user's systemd, and notes that and the unit in the record. Returns the
 * scope's path below each mount, or null.
 */
const char *cgroup_systemd_locate(struct oci_arena *arena, const struct cgroup_plan *plan,
				  struct cgroup_record *record, struct error *err);

/* Returns once pid is in the scope. */
int cgroup_systemd_start(struct oci_arena *arena, const struct cgroup_plan *plan,
			 const struct cgroup_record *record, pid_t pid, struct error *err);

/* Tells systemd of new limits, or its next reload would put the old ones back. */
int cgroup_systemd_update(const struct cgroup_record *record, const struct cgroup_limits *limits,
			  const struct cgroup_devices *devices, struct error *err);

/*
 * Moves the caller into the tree of the user's systemd, unless it is there already. exec needs this: a login
 * session is outside that tree, and only root may start a process in it from outside.
 */
int cgroup_systemd_join_user_manager(struct oci_arena *arena, int proc, const struct cgroup_record *record,
				     struct error *err);

/* Makes sure that the container's unit is gone, even if it has failed. */
int cgroup_systemd_stop(const struct cgroup_record *record, struct error *err);
