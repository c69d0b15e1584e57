/* A mount of type cgroup, which means whichever layout the host has. */
#pragma once

#include "config/rootfs/site.h"

/* The tree to attach. */
int mount_cgroup_create(const struct rootfs *root, const struct mount_plan *mount, struct error *err);

/* Once it is attached: on v1, the container's own cgroup of each hierarchy. */
int mount_cgroup_populate(const struct rootfs *root, const struct mount_plan *mount, int tree,
			  struct error *err);
