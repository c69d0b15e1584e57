/* Building a cgroup_entry. */
#pragma once

#include "cgroup/cgroup.h"

/* Opens the way into folder, which is dir's or one below it. */
int cgroup_entry_add(struct cgroup_entry *entry, const struct cgroup_dir *dir, const char *folder,
		     struct error *err);
