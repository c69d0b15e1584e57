/*
 * Works on a cgroup and all those below it. The container can make and remove those, so they can be of any
 * depth, and can vanish during a walk.
 */
#pragma once

#include "cgroup/cgroup.h"

/* Lists the processes, sorted by pid. One that our pid namespace does not show is left out. */
int cgroup_tree_pids(struct oci_arena *arena, const char *folder, struct cgroup_pids *pids,
		     struct error *err);
bool cgroup_pids_have(const struct cgroup_pids *pids, pid_t pid);

/* Returns 1 if there is any process, 0 if not, or -1. A process that is already exiting may not count. */
int cgroup_tree_populated(struct oci_arena *arena, const struct cgroup_dir *dir, struct error *err);

/* Thaws every cgroup of a v1 freezer's tree. Returns -1 with errno set on failure. */
int cgroup_tree_thaw(const char *folder);

/* Removes the cgroups below folder, but not folder itself. Returns -1 with errno set on failure. */
int cgroup_tree_prune(const char *folder);
