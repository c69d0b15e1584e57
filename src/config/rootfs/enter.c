/* The last step of rootfs.h: one function for each enum root_entry. */
#include "config/rootfs/rootfs.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include "config/mount/tree.h"
#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/root.h"

static int enter_by_pivot(const struct rootfs *root, struct error *err)
{
	bool shared = rootfs_may_reach_host(root->plan);
	scoped_fd old = shared ? open("/", O_PATH | O_CLOEXEC) : -1;
	if (shared && old < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open the host's root");

	/* This stacks the old root on the new one, so the image needs no folder to put it in. */
	if (fchdir(root->fd) < 0 || syscall(SYS_pivot_root, ".", ".") < 0) {
		if (errno == EINVAL)
			suggest(err, "on a host that runs from its initramfs, use --no-pivot");
		return fail_errno_at(err, ERROR_SYSTEM, "root.path", "cannot pivot into %s",
				     root->plan->path);
	}
	/* If the old root still sent mount events, unmounting it would unmount the host's mounts too. */
	if ((shared && tree_stop_sending(old) < 0) || umount2(".", MNT_DETACH) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot detach the host's root");
	return 0;
}

/*
 * Without a pivot, the host's proc and sysfs stay in the namespace. While one of them is fully visible, the
 * kernel would let the container mount its own, without masks.
 */
static int hide_host_kernel_mounts(const struct rootfs *root, struct error *err)
{
	struct mount_table table;
	if (procfs_read_mounts(root->arena, root->proc, "self", "", &table) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read the mount table");

	for_each(row, table) {
		if (strcmp(row->type, "proc") != 0 && strcmp(row->type, "sysfs") != 0)
			continue;
		/* ENOENT means that the mount has already gone, together with its parent. */
		if (umount2(row->point, MNT_DETACH | UMOUNT_NOFOLLOW) == 0 || errno == ENOENT)
			continue;
		/* A mount that a user namespace has locked in place can still be covered. */
		if (mount("tmpfs", row->point, "tmpfs", MS_RDONLY, NULL) < 0 && errno != ENOTDIR)
			return fail_errno(err, ERROR_SYSTEM, "cannot hide the host's %s", row->point);
	}
	return 0;
}

static int attach_and_chroot(struct rootfs *root, int tree, int target)
{
	if (tree_attach(tree, target) < 0)
		return -1;
	if (fchdir(tree) < 0 || chroot(".") < 0)
		return -1;
	return dup3(tree, root->fd, O_CLOEXEC) < 0 ? -1 : 0;
}

static int enter_by_move(struct rootfs *root, struct error *err)
{
	/* Take the finished tree out of the way first, so that only the host's mounts are left to hide. */
	scoped_fd tree = tree_clone(root->fd, true);
	scoped_fd top = open("/", O_PATH | O_CLOEXEC);
	if (tree < 0 || top < 0 || tree_stop_sending(top) < 0 || tree_detach(root->fd) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "root.path", "cannot lift %s", root->plan->path);
	if (hide_host_kernel_mounts(root, err) < 0)
		return -1;
	if (attach_and_chroot(root, tree, top) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "root.path", "cannot move %s onto /",
				     root->plan->path);
	return 0;
}

/*
 * The tree was built in a scratch namespace. It arrives in the shared one as a single mount in the state
 * folder, so delete can find and remove it.
 */
static int enter_by_chroot(struct rootfs *root, struct error *err)
{
	scoped_fd tree = tree_clone_slave(root->fd, true, (struct mount_flags){ 0 });
	if (tree < 0 || setns(root->shared_namespace, CLONE_NEWNS) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "root.path",
				     "cannot take %s into the shared mount namespace", root->plan->path);

	/* No link is followed, as the namespace may be that of another container, which chooses its links. */
	scoped_fd top = open("/", O_PATH | O_CLOEXEC);
	scoped_fd target =
		top < 0 ? -1 : root_open_literal(top, root->root_mount_point, O_PATH | O_DIRECTORY);
	if (target < 0) {
		suggest(err, "use a new mount namespace, or a --root that both namespaces have");
		return fail_errno_at(err, ERROR_PATH_UNUSABLE, "linux.namespaces",
				     "cannot open %s in the shared mount namespace", root->root_mount_point);
	}
	if (attach_and_chroot(root, tree, target) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "root.path", "cannot change root to %s",
				     root->plan->path);
	return 0;
}

/*
 * A root that is not pivoted has been cloned on the way. A clone cannot hold unbindable mounts, and the one
 * for ROOT_CHROOT turns shared mounts into slaves. This gives such a mount its propagation back.
 */
static int restore_propagation(const struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	if (root->plan->entry == ROOT_PIVOT || !mount->propagation.count)
		return 0;
	struct mount_propagation last = *list_last(&mount->propagation);
	if (last.type != MS_UNBINDABLE && (last.type != MS_SHARED || root->plan->entry != ROOT_CHROOT))
		return 0;
	scoped_fd tree = root_open(root->fd, mount->destination, O_PATH);
	/* ENOENT or EINVAL means that a later mount or a mask has hidden this one. */
	if ((tree < 0 || tree_set_propagation(tree, last) < 0) && errno != ENOENT && errno != EINVAL)
		return fail_errno_at(err, ERROR_SYSTEM, mount->field, "cannot set the propagation of %s",
				     mount->destination);
	return 0;
}

static int enter(struct rootfs *root, struct error *err)
{
	switch (root->plan->entry) {
	case ROOT_PIVOT:
		return enter_by_pivot(root, err);
	case ROOT_MOVE:
		return enter_by_move(root, err);
	case ROOT_CHROOT:
		return enter_by_chroot(root, err);
	case ROOT_KEEP:
		break;
	}
	return 0;
}

int rootfs_enter(struct rootfs *root, struct error *err)
{
	const struct rootfs_plan *plan = root->plan;
	if (enter(root, err) < 0)
		return -1;
	for_each(mount, plan->mounts)
		if (restore_propagation(root, mount, err) < 0)
			return -1;

	/*
	 * The root gets its propagation last: a shared root cannot be pivoted, and no part of an unbindable
	 * one can be cloned to make it read-only. private and rprivate are skipped. The root is private
	 * already, and each mount is to keep the propagation that its own options name.
	 */
	if (plan->entry != ROOT_KEEP && plan->propagation.type != MS_PRIVATE &&
	    tree_set_propagation(root->fd, plan->propagation) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "linux.rootfsPropagation", "cannot apply it");
	fd_drop(&root->fd);
	fd_drop(&root->shared_namespace);
	return 0;
}
