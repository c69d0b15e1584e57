/* The container's file tree: root, mounts, devices, masked and read-only paths. */
#pragma once

#include "cgroup/cgroup.h"
#include "config/mount/plan.h"
#include "config/rootfs/devices.h"

#define ANNOTATION_CONTEXT_TYPE "run.oci.mount_context_type"

enum root_entry {
	ROOT_PIVOT,
	ROOT_MOVE,   /* --no-pivot, for a host whose own root cannot be pivoted away */
	ROOT_CHROOT, /* no mount namespace of its own: the shared one gets one mount, in our state folder */
	ROOT_KEEP,   /* nor anything to change: the root is the shared namespace's own */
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
	bool runtime_clones; /* it is the host's root, and so can clone a source without its locks */
	enum root_entry entry;
	struct mount_propagation propagation;
	struct OCI_LIST(struct mount_plan) mounts;
	struct devices_plan devices;
	struct rootfs_paths masked, read_only;
	const char *label_option; /* how a new filesystem takes the SELinux label: context, or its like */
	const char *cwd;          /* made if it is missing */
};

int rootfs_plan(struct oci_arena *arena, const struct oci_config *config,
		const struct namespaces_plan *namespaces, const struct mount_request *request, bool no_pivot,
		struct rootfs_plan *plan, struct error *err);

/* Whether a bind mount can stay a peer of its source, so that mounts made in it show on the host. */
bool rootfs_may_reach_host(const struct rootfs_plan *plan);

/* Whether this mount does, provided that the host shares its source. */
bool rootfs_mount_reaches_host(const struct rootfs_plan *plan, const struct mount_plan *mount);

/* In the runtime. Respells each bind source that leads into the root, so that it is resolved inside that. */
void rootfs_find_sources(struct oci_arena *arena, struct rootfs_plan *plan);

/* In the runtime. Whether rootfs_open makes the mount that holds this source private. */
bool rootfs_cuts_off(const struct rootfs_plan *plan, const char *source);

/* In the runtime. Warns of each volume that asks to reach the host, but is on the mount that holds the root.
 */
void rootfs_warn_cut_off(const struct rootfs_plan *plan, const struct log *log);

/* What a child in a user namespace cannot do itself, the runtime does for it. */
enum rootfs_need {
	NEED_ROOT,
	NEED_HOLDER, /* the mount that the root is on */
	NEED_SOURCE, /* of mounts[index], as the child's mount namespace has it */
	NEED_CLONE,  /* of the same, made on the host */
	NEED_NODE,   /* for devices_at(index): see devices_make_for */
	NEED_KINDS,
};

struct rootfs_request {
	enum rootfs_need need;
	size_t index;
};

struct rootfs_helper {
	int (*open)(void *context, struct rootfs_request request, struct error *err);
	int (*idmap)(void *context, int index, int tree, struct error *err);
	int (*kept_flags)(void *context, size_t index, uint64_t flags, struct error *err); /* may be null */
	void *context;
};

/* A root under construction, in the child. The caller fills the first group. */
struct rootfs {
	struct oci_arena *arena;
	const struct rootfs_plan *plan;
	const struct namespaces_plan *namespaces;
	const struct cgroup_record *cgroup;
	const struct cgroup_host *cgroup_host;
	const char *label; /* SELinux's, for the filesystems that we create; or null */
	const char
		*root_mount_point; /* for ROOT_CHROOT: an empty folder of ours, to hold the finished tree */
	struct rootfs_helper helper;
	int proc;
	bool for_restore;   /* each mount will get the flags that it was saved with */
	bool shows_unified; /* for old checkpoints, whose cgroup mount has a hybrid host's v2 tree too */

	int fd;
	struct statx place;
	int shared_namespace; /* to return to, for ROOT_CHROOT */
	int *held;            /* for each mount, its tree if a later step needs it, or -1 */
};

/* The steps, in their order. */
int rootfs_open(struct rootfs *root, struct error *err);
int rootfs_populate(struct rootfs *root, struct error *err); /* mounts, devices and the working folder */
int rootfs_restrict(struct rootfs *root, struct error *err); /* all that is read-only or masked */
int rootfs_enter(struct rootfs *root, struct error *err);

/* For the steps' own use. */
int rootfs_open_source(const struct rootfs *root, struct rootfs_request request, const char *path, int flags,
		       struct error *err);
int rootfs_attach(struct rootfs *root, int tree, int target, const struct statx *place, const char *path,
		  struct error *err);
