#include "config/rootfs/rootfs.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "config/mount/tree.h"
#include "config/rootfs/mount.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/root.h"

/*
 * A bind mount inherits its ties to the host from our copy of the host's tree, so rootfsPropagation is
 * applied to that copy first. This is how runc reads the field, and engines rely on it: they choose a shared
 * root when a volume is to reach the host. The mount that holds the root turns private in any case, or the
 * host would see the whole container.
 */
static int set_host_propagation(const struct rootfs *root, int source, struct error *err)
{
	const struct rootfs_plan *plan = root->plan;
	struct mount_propagation host = plan->propagation;
	if (!host.type)
		host = (struct mount_propagation){ MS_SLAVE, true };
	else if (host.type == MS_UNBINDABLE) /* the sources still have to be bound */
		host.type = MS_PRIVATE;
	scoped_fd top = open("/", O_PATH | O_CLOEXEC);
	if (top < 0 || tree_set_propagation(top, host) < 0) {
		if (errno == EINVAL)
			suggest(err, "in a chroot, make / a mount point first");
		return fail_errno(err, ERROR_SYSTEM, "cannot stop mounts from reaching the host");
	}
	if (host.type == MS_PRIVATE && host.recursive)
		return 0;
	scoped_fd below = tree_find_top(source);
	if (below < 0 && errno == EACCES && namespaces_has(root->namespaces, CLONE_NEWUSER) &&
	    (below = root->helper.open(root->helper.context, (struct rootfs_request){ NEED_HOLDER }, err)) <
		    0)
		return fail_within_field(err, "root.path");
	if (below < 0 || tree_set_propagation(below, (struct mount_propagation){ MS_PRIVATE, false }) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "root.path",
				     "cannot stop mounts on %s from reaching the host", plan->path);
	return 0;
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
	root->fd = tree_clone(source, true);
	/* The clone may hold peers of the host's mounts, which would pass ours on to the host. */
	if (root->fd < 0 || (rootfs_may_reach_host(plan) && tree_stop_sending(root->fd) < 0) ||
	    tree_attach(root->fd, source) < 0 || tree_stat(root->fd, &root->place) < 0)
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

	/* A folder that only the container's user may enter is tried again, and reported, as that user. */
	scoped_fd cwd = root_make(root->fd, plan->cwd, S_IFDIR);
	if (cwd < 0 && errno != EACCES)
		return fail_errno_at(err, ERROR_PATH_UNUSABLE, "process.cwd", "cannot make %s", plan->cwd);
	return 0;
}
