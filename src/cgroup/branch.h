/*
 * A branch is a cgroup below a container's own, in which some of its processes are limited and measured
 * apart from the rest. It exists only in the hierarchies that count memory, processes and CPU time. Removing
 * the container's cgroups removes its branches too.
 */
#pragma once

#include "cgroup/cgroup.h"

/* Call it once, while init is the container's only process. */
int cgroup_branch_prepare(struct oci_arena *arena, const struct cgroup_record *trunk, pid_t init,
			  struct error *err);

/*
 * Makes a branch with these limits, or with no folder if the trunk has none. entry gets the files for
 * cgroup_enter. The branch has to be removed and the entry closed even after a failure.
 */
int cgroup_branch_make(struct oci_arena *arena, const struct cgroup_record *trunk, const char *name,
		       const struct oci_resources *resources, struct cgroup_record *branch,
		       struct cgroup_entry *entry, struct error *err);

/* It does not wait: a folder that is still busy stays until the container is deleted. */
void cgroup_branch_remove(struct cgroup_record *branch);
