/*
 * Finds or makes the place that a mount goes, in the process that builds the root. A place where the mount
 * could pass for a part of /proc is refused.
 */
#pragma once

#include <sys/stat.h>

#include "config/rootfs/site.h"

struct mount_target {
	int fd;
	struct statx st;
	bool existed; /* false if we have just made it */
};

/* folder says whether the mount is of a folder or of a file. bound is the tree of a bind mount, or -1. */
int mount_target_open(const struct rootfs *root, const struct mount_plan *mount, bool folder, int bound,
		      struct mount_target *target, struct error *err);
void mount_target_close(struct mount_target *target);
#define scoped_target __attribute__((cleanup(mount_target_close))) struct mount_target
