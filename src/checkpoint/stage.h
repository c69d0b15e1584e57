/*
 * Prepares the mounts for a restore. This runs in the restore's worker, in the mount namespace that is made
 * for CRIU. The worker builds a root from the config, as create would. These functions compare that root with
 * the checkpoint, and then mount its parts on the stage (MOUNTS_STAGE), from where CRIU binds them.
 */
#pragma once

#include "checkpoint/mounts.h"
#include "config/rootfs/rootfs.h"

/*
 * Older releases followed a link before they applied a ".." in a destination, so their mounts may lie
 * elsewhere than ours would. Where the checkpoint shows this, the destination gets its ".." back. Call it
 * after rootfs_open. staged is the worker's own copy of the plan, which root is built from.
 */
void stage_keep_old_places(const struct rootfs *root, struct rootfs_plan *staged,
			   const struct oci_mounts *specs, const struct saved_mounts *saved);

/* Refuses a checkpoint whose mounts differ from root's. Then stages root and each external mount. */
int stage_mounts(const struct rootfs *root, const struct saved_mounts *saved, struct error *err);
