#include "config/rootfs/rootfs.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>

#include "config/rootfs/mount.h"
#include "config/mount/tree.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/root.h"
#include "sys/text/path.h"

/*
 * A source inside the root is the image's to redirect. Its links must not lead into another mount, nor to the
 * root above them all: either would give a second view of /proc, with no masks on it.
 */
static int open_inside(const struct rootfs *root, const char *path, int flags)
{
	int literal = root_open_literal(root->fd, path, O_PATH | flags);
	if (literal >= 0 || errno != ELOOP)
		return literal;
	struct statx st;
	scoped_fd fd = root_open_unmounted(root->fd, path, O_PATH | flags);
	if (fd < 0 || tree_stat(fd, &st) < 0)
		return -1;
	errno = EXDEV;
	return tree_same_place(&st, &root->place) ? -1 : fd_take(&fd);
}

int rootfs_open_source(const struct rootfs *root, struct rootfs_request request, const char *path, int flags,
		       struct error *err)
{
	const char *inside = root->fd < 0 || strcmp(root->plan->path, "/") == 0
				     ? NULL
				     : path_below(path, root->plan->path);
	int fd = inside ? open_inside(root, inside, flags) : open(path, O_PATH | O_CLOEXEC | flags);
	if (fd < 0 && errno == EXDEV)
		return fail(err, ERROR_UNSAFE, "a link in the image leads %s into another mount", path);
	if (fd >= 0)
		return fd;
	if (errno == EACCES && !inside && namespaces_has(root->namespaces, CLONE_NEWUSER))
		return root->helper.open(root->helper.context, request, err);
	return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot open %s", path);
}

int rootfs_attach(struct rootfs *root, int tree, int target, const struct statx *place, const char *path,
		  struct error *err)
{
	/* Our descriptor would go on naming the covered root, and all later work would be hidden with it. */
	bool covers_root = tree_same_place(place, &root->place);
	if (covers_root && strcmp(path, "/") != 0)
		return fail(err, ERROR_UNSAFE, "%s leads to the container's root", path);
	if (tree_attach(tree, target) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot mount on %s", path);
	if (covers_root && (dup3(tree, root->fd, O_CLOEXEC) < 0 || tree_stat(root->fd, &root->place) < 0 ||
			    tree_stop_sending(root->fd) < 0))
		return fail_errno(err, ERROR_SYSTEM, "cannot take over the new root");
	return 0;
}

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
