/*
 * A root under construction, and the two operations that all steps of rootfs.h share. They run in the process
 * that builds the root.
 */
#pragma once

#include "cgroup/cgroup.h"
#include "config/rootfs/helper.h"

struct rootfs {
	/* The caller fills these before rootfs_open. */
	struct oci_arena *arena;
	const struct rootfs_plan *plan;
	const struct namespaces_plan *namespaces;
	const struct cgroup_record *cgroup;
	const struct cgroup_host *cgroup_host;
	const char *label;            /* the SELinux label for new filesystems, or null */
	const char *root_mount_point; /* for ROOT_CHROOT: the empty folder that gets the tree */
	struct rootfs_helper helper;
	const int *desk; /* see contents_create */
	int proc;
	bool for_restore;   /* each mount will get the flags that it was saved with */
	bool shows_unified; /* for old checkpoints, whose cgroup mount has a hybrid host's v2 tree too */

	/* The steps keep these. */
	int fd;               /* the top of the new tree */
	struct statx place;   /* of fd, to recognise a path that leads back to the top */
	int shared_namespace; /* for ROOT_CHROOT: the mount namespace to return to */
	int *held;            /* for each mount, its tree if a later step needs it, or -1 */
};

/*
 * Opens a path of the host with O_PATH and flags. One that lies below root.path is resolved inside the root.
 * If the child's user namespace keeps it from the path, request goes to the runtime.
 */
int rootfs_open_source(const struct rootfs *root, struct rootfs_request request, const char *path, int flags,
		       struct error *err);

/*
 * Mounts tree on target, which the config calls path and tree_stat describes as place. Only the path "/" may
 * cover the root itself, and tree then becomes the root.
 */
int rootfs_attach(struct rootfs *root, int tree, int target, const struct statx *place, const char *path,
		  struct error *err);
