/* Builds a cgroup_entry, in the runtime's process. */
#pragma once

#include "cgroup/cgroup.h"

/* Adds to entry the descriptor by which a process enters folder, which is dir's or one below it. */
int cgroup_entry_add(struct cgroup_entry *entry, const struct cgroup_dir *dir, const char *folder,
		     struct error *err);
