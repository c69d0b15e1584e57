#include "config/rootfs/rootfs.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "config/mount/tree.h"
#include "config/rootfs/mount.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/root.h"

/* The mount that holds root.path must be private, or the host would see every mount of the container. */
static int make_holder_private(const struct rootfs *root, int source, struct error *err)
{
	scoped_fd holder = tree_find_top(source);
	if (holder < 0 && errno == EACCES && namespaces_has(root->namespaces, CLONE_NEWUSER)) {
		holder = root->helper.open(root->helper.context, (struct rootfs_request){ NEED_HOLDER }, err);
		if (holder < 0)
			return fail_within_field(err, "root.path");
	}
	if (holder < 0 || tree_set_propagation(holder, (struct mount_propagation){ MS_PRIVATE, false }) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "root.path",
				     "cannot stop mounts on %s from reaching the host", root->plan->path);
	return 0;
}

/*
 * A bind mount inherits its propagation from its source, in our copy of the host's mounts. So
 * rootfsPropagation is applied to that copy first. This is how runc reads the field, and engines rely on it:
 * they choose a shared root when a volume is to reach the host.
 */
static int set_host_propagation(const struct rootfs *root, int source, struct error *err)
{
	const struct rootfs_plan *plan = root->plan;
	struct mount_propagation host = plan->propagation;
	if (!host.type)
		host = (struct mount_propagation){ MS_SLAVE, true };
	else if (host.type == MS_UNBINDABLE) /* an unbindable source could not be bound */
		host.type = MS_PRIVATE;
	scoped_fd top = open("/", O_PATH | O_CLOEXEC);
	if (top < 0 || tree_set_propagation(top, host) < 0) {
		if (errno == EINVAL)
			suggest(err, "in a chroot, make / a mount point first");
		return fail_errno(err, ERROR_SYSTEM, "cannot stop mounts from reaching the host");
	}
	if (host.type == MS_PRIVATE && host.recursive)
		return 0;
	return make_holder_private(root, source, err);
}

static int bind_onto_itself(struct rootfs *root, int source)
{
	root->fd = tree_clone(source, true);
	if (root->fd < 0)
		return -1;
	/* The clone may hold peers of the host's mounts, which would pass our mounts on to the host. */
	if (rootfs_may_reach_host(root->plan) && tree_stop_sending(root->fd) < 0)
		return -1;
	if (tree_attach(root->fd, source) < 0)
		return -1;
	return tree_stat(root->fd, &root->place);
}

int rootfs_open(struct rootfs *root, struct error *err)
{
	const struct rootfs_plan *plan = root->plan;
	root->fd = root->shared_namespace = -1;
	if (plan->entry == ROOT_KEEP) {
		root->fd = open("/", O_PATH | O_CLOEXEC);
		return root->fd < 0 ? fail_errno_at(err, ERROR_SYSTEM, "root.path", "cannot open /") : 0;
	}
	if (plan->entry == ROOT_CHROOT) {
		root->shared_namespace = procfs_follow(root->proc, "self/ns/mnt", O_RDONLY);
		if (root->shared_namespace < 0 || unshare(CLONE_NEWNS) < 0)
			return fail_errno(err, ERROR_SYSTEM,
					  "cannot make a mount namespace to build the root in");
	}

	scoped_fd source =
		rootfs_open_source(root, (struct rootfs_request){ NEED_ROOT }, plan->path, O_DIRECTORY, err);
	if (source < 0 && err->number == ENOENT)
		suggest(err, "unpack a root filesystem there, as from `podman export`");
	if (source < 0)
		return fail_within_field(err, "root.path");
	if (set_host_propagation(root, source, err) < 0)
		return -1;
	if (bind_onto_itself(root, source) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "root.path", "cannot mount %s", plan->path);
	return 0;
}

static int ask_for_device(const void *context, size_t index, struct error *err)
{
	const struct rootfs *root = context;
	return root->helper.open(root->helper.context, (struct rootfs_request){ NEED_NODE, index }, err);
}

int rootfs_populate(struct rootfs *root, struct error *err)
{
	const struct rootfs_plan *plan = root->plan;
	if (plan->entry == ROOT_KEEP)
		return 0;
	root->held = oci_new(root->arena, int, plan->mounts.count);
	for_each(mount, plan->mounts)
		if (mount_apply(root, mount, err) < 0)
			return -1;
	struct device_site site = { root->fd, root->label, namespaces_has(root->namespaces, CLONE_NEWUSER),
				    ask_for_device, root };
	if (devices_create(&plan->devices, &site, err) < 0)
		return -1;

	/*
	 * EACCES is no failure yet. The container's user may be allowed where we are not, and
	 * process_confine_and_exec tries the folder again as that user.
	 */
	scoped_fd cwd = root_make(root->fd, plan->cwd, S_IFDIR);
	if (cwd < 0 && errno != EACCES)
		return fail_errno_at(err, ERROR_PATH_UNUSABLE, "process.cwd", "cannot make %s", plan->cwd);
	return 0;
}
