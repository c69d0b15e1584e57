/* A cgroup and those below it. The container makes them, so they can be any depth and can vanish. */
#pragma once

#include "cgroup/cgroup.h"

/* Sorted. A process that our pid namespace does not show is left out. */
int cgroup_tree_pids(struct oci_arena *arena, const char *folder, struct cgroup_pids *pids,
		     struct error *err);
bool cgroup_pids_have(const struct cgroup_pids *pids, pid_t pid);

/* 1, 0 or -1. A process that is already exiting may not count. */
int cgroup_tree_populated(struct oci_arena *arena, const struct cgroup_dir *dir, struct error *err);

/* These return -1 with errno set. The first is for a v1 freezer; the second spares folder itself. */
int cgroup_tree_thaw(const char *folder);
int cgroup_tree_prune(const char *folder);
