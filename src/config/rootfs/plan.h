/*
 * The plan of a container's file tree: root, mounts, devices, masked and read-only paths. Everything here is
 * pure and runs in the runtime. sources.h finishes the plan, and rootfs.h applies it.
 */
#pragma once

#include "config/mount/plan.h"
#include "config/rootfs/devices.h"

#define ANNOTATION_CONTEXT_TYPE "run.oci.mount_context_type"

/* How the child makes the finished tree its root. */
enum root_entry {
	ROOT_PIVOT,  /* pivot_root, in a new mount namespace */
	ROOT_MOVE,   /* --no-pivot, for a host whose own root cannot be pivoted away */
	ROOT_CHROOT, /* in a shared mount namespace, which gets one mount, in the state folder */
	ROOT_KEEP,   /* in a shared mount namespace whose own root the config asks for, unchanged */
};

/* linux.maskedPaths or linux.readonlyPaths, without the empty entries, which name nothing. */
struct rootfs_paths {
	struct oci_strings list;
	size_t *indexes; /* where each path stands in the config */
};

struct rootfs_plan {
	const char *bundle;
	const char *path;
	bool readonly;
	bool runtime_is_host_root; /* it can then clone a source without the locks of a user namespace */
	enum root_entry entry;
	struct mount_propagation propagation;
	struct mount_plans mounts;
	struct devices_plan devices;
	struct rootfs_paths masked, read_only;
	bool regular_masks;       /* see ANNOTATION_REGULAR_MASKS */
	const char *label_option; /* the option that gives a new filesystem its SELinux label */
	const char *cwd;          /* process.cwd, which is made if it is missing */
};

int rootfs_plan(struct oci_arena *arena, const struct oci_config *config,
		const struct namespaces_plan *namespaces, const struct mount_request *request, bool no_pivot,
		struct rootfs_plan *plan, struct error *err);

/* Whether a bind mount can stay a peer of its source, so that mounts made in it show on the host. */
bool rootfs_may_reach_host(const struct rootfs_plan *plan);

/* Whether this mount stays such a peer, provided that the host shares its source. */
bool rootfs_mount_reaches_host(const struct rootfs_plan *plan, const struct mount_plan *mount);
