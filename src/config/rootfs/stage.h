/*
 * The stage is the mount namespace in which a root is built. It is either a copy of the host's, whose cost
 * grows with the host's mounts, or a small one: an empty tmpfs that has, at their usual paths, only the
 * folders and files that the plan takes from the host. The steps of rootfs.h do the same on both, and the
 * pivot drops either one. A small stage needs Linux 7.0.
 */
#pragma once

#include "config/rootfs/plan.h"

struct staged_source {
	const char *path;
	bool is_file;
	bool is_cut_off; /* see rootfs_cuts_off */
};

struct rootfs_stage {
	struct OCI_LIST(struct staged_source) sources; /* none lies in another */
	struct oci_map links; /* the sources that are copied as links, each with its text */
	bool is_private;      /* rootfsPropagation cuts every mount off from the host */
};

/* Whether a small stage will do for this plan, on this kernel. If so, fills stage. */
bool rootfs_stage_plan(struct oci_arena *arena, const struct rootfs_plan *plan, struct rootfs_stage *stage);

/*
 * Moves this process to a new mount namespace. That is a copy of the host's after all if the kernel refuses
 * one of the sources, as it does one that a user namespace may not reach.
 */
int rootfs_stage_enter(const struct rootfs_stage *stage, struct error *err);
