/*
 * Two creates may find one cgroup empty at the same moment. Each therefore locks the file that lists the
 * cgroup's processes, looks again, and keeps the lock until its own process is inside.
 */
#pragma once

#include "cgroup/cgroup.h"

/*
 * Returns that file, locked: cgroup.procs on v2, and on v1 tasks, by which a process also enters the cgroup.
 * The lock lasts until the last copy of the descriptor is closed. If another container has won, this fails
 * with ERROR_CGROUP_IN_USE.
 */
int cgroup_lock(const struct cgroup_dir *dir, struct error *err);

/* Reports that another container has the cgroup, and returns -1. */
int cgroup_fail_in_use(const struct cgroup_dir *dir, struct error *err);
