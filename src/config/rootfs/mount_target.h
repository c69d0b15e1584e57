/* Finding or making the place that a mount goes, and refusing the places where it would deceive. */
#pragma once

#include <sys/stat.h>

#include "config/rootfs/site.h"

struct mount_target {
	int fd;
	struct statx st;
	bool existed;
};

/* bound is the tree of a bind mount, or -1. */
int mount_target_open(const struct rootfs *root, const struct mount_plan *mount, bool folder, int bound,
		      struct mount_target *target, struct error *err);
void mount_target_close(struct mount_target *target);
