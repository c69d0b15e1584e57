/*
 * Applies a rootfs_plan: builds the container's file tree and enters it. The child of create runs these steps
 * in this order. The worker of a restore builds the tree in the same way, and leaves it to CRIU to enter.
 */
#pragma once

#include "config/rootfs/site.h"

/* Stops mounts from reaching the host, and makes root.path a mount of its own. */
int rootfs_open(struct rootfs *root, struct error *err);

/* Adds the mounts, the devices and the working folder. */
int rootfs_populate(struct rootfs *root, struct error *err);

/* Applies everything that is to be read-only or masked (restrict.c). */
int rootfs_restrict(struct rootfs *root, struct error *err);

/* Makes the tree the root of this process, and closes the descriptors in root (enter.c). */
int rootfs_enter(struct rootfs *root, struct error *err);
