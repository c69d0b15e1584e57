/* Carrying out one entry of mounts. */
#pragma once

#include "config/rootfs/rootfs.h"

int mount_apply(struct rootfs *root, const struct mount_plan *mount, struct error *err);

/* The runtime's half of struct rootfs_helper, for the child pid (mount_helper.c). */
int mount_pack_request(struct rootfs_request request); /* into the one number that a message carries */
int mount_open_source_for(const struct rootfs_plan *plan, int packed, int proc, pid_t pid, struct error *err);
int mount_pack_kept(size_t index, uint64_t flags);
void mount_warn_kept_for(const struct rootfs_plan *plan, int packed, const struct log *log);
int mount_idmap_for(struct oci_arena *arena, const struct rootfs_plan *plan, int index, int tree,
		    const struct host *host, int proc, pid_t pid, struct error *err);
