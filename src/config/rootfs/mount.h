/* Applies one entry of mounts, in the process that builds the root. */
#pragma once

#include "config/rootfs/site.h"

/* mount is an item of root->plan->mounts, and those before it have been applied. */
int mount_apply(struct rootfs *root, const struct mount_plan *mount, struct error *err);
