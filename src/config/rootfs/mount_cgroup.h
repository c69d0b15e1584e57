/*
 * A mount of type cgroup or cgroup2, which shows the cgroups in whichever layout the host has. These
 * functions run in the process that builds the root.
 */
#pragma once

#include "config/rootfs/site.h"

/* Returns the detached tree to attach: the v2 hierarchy, or on v1 an empty tmpfs. */
int mount_cgroup_create(const struct rootfs *root, const struct mount_plan *mount, struct error *err);

/* Call this once the tree is attached. On v1, it mounts the container's cgroup of each hierarchy in it. */
int mount_cgroup_populate(const struct rootfs *root, const struct mount_plan *mount, int tree,
			  struct error *err);
