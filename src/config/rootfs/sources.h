/*
 * Where the sources of bind mounts lie on the host, in relation to the root. These functions run in the
 * runtime. They look at the host's files and change none.
 */
#pragma once

#include "config/rootfs/plan.h"

/*
 * For plan_resolve. Rewrites each source that the host's links lead into the root as a path below root.path.
 * The child then resolves it inside the root, where the image's links cannot lead out.
 */
void rootfs_find_sources(struct oci_arena *arena, struct rootfs_plan *plan);

/* Whether rootfs_open makes the mount that holds this source private, which cuts it off from the host. */
bool rootfs_cuts_off(const struct rootfs_plan *plan, const char *source);

/* Warns of each volume that asks to reach the host, but is on the mount that holds the root. */
void rootfs_warn_cut_off(const struct rootfs_plan *plan, const struct log *log);
