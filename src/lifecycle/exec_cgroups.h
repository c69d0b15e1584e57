/* Putting the process of an exec in the container's cgroups from outside. */
#pragma once

#include "lifecycle/runtime.h"

/* Fails if that takes a cgroup past its limit of processes. The caller then has to end the process. */
int exec_cgroups_admit(const struct runtime *rt, const struct cgroup_entry *cgroups, pid_t pid,
		       struct error *err);
