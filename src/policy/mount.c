#include "policy/mount.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include "policy/copy_up.h"
#include "policy/mount_cgroup.h"
#include "policy/mount_target.h"
#include "policy/tree.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/root.h"

#define scoped_target __attribute__((cleanup(mount_target_close))) struct mount_target

static bool is_type(const struct mount_plan *mount, const char *type)
{
	return strcmp(mount->type, type) == 0;
}

/* A user namespace may not lift the flags of a mount that it inherited. Finds out which one it was. */
static const char *locked_flag(int tree, struct mount_flags flags, bool recursive)
{
	for (uint64_t flag = MOUNT_ATTR_RDONLY; flag <= MOUNT_ATTR_NOEXEC; flag <<= 1)
		if (flags.clear & flag &&
		    tree_set_flags(tree, (struct mount_flags){ .clear = flag }, recursive) < 0)
			return mount_flag_name(flag);
	return "atime";
}

static int set_flags(int tree, struct mount_flags flags, bool recursive, struct error *err)
{
	if (tree_set_flags(tree, flags, recursive) == 0)
		return 0;
	if (errno != EPERM)
		return fail_errno(err, "cannot apply the options");
	const char *name = locked_flag(tree, flags, recursive);
	suggest(err, "remove the option that changes it, or mount the source without it");
	errno = EPERM;
	return fail_errno_as(err, ERROR_CONFIG, "the source's %s flag is locked in a user namespace", name);
}

static int set_all_flags(int tree, const struct mount_plan *mount, struct error *err)
{
	/*
	 * A recursive restriction wins over the top's own word, and the top's restriction over a
	 * recursive lifting.
	 */
	struct mount_flags top = mount->top;
	top.clear &= ~(mount->tree.set & ~(uint64_t)MOUNT_ATTR__ATIME);
	return set_flags(tree, mount->tree, true, err) < 0 ? -1 : set_flags(tree, top, false, err);
}

static int set_propagation(int tree, const struct mount_plan *mount, struct error *err)
{
	for_each(step, mount->propagation)
		if (tree_set_propagation(tree, *step) < 0)
			return fail_errno(err, "cannot set the propagation of %s", mount->destination);
	return 0;
}

static int finish(struct rootfs *root, const struct mount_plan *mount, int *tree,
		  const struct mount_target *target, struct error *err)
{
	if (rootfs_attach(root, *tree, target->fd, &target->st, mount->destination, err) < 0)
		return -1;
	/* After attaching, as a shared parent makes all its new children shared. */
	if (set_propagation(*tree, mount, err) < 0)
		return -1;
	if (mount_is_sealed_late(mount) || mount_shows_kernel(mount))
		root->held[index_of(mount, root->plan->mounts)] = fd_take(tree);
	return 0;
}

static int copy_symlink(const struct rootfs *root, const struct mount_plan *mount, int source,
			struct error *err)
{
	char text[PATH_MAX] = "";
	char existing[PATH_MAX] = "";
	const char *name = NULL;
	scoped_fd dir = root_make_parent(root->fd, mount->destination, &name);
	if (dir < 0 || readlinkat(source, "", text, sizeof(text) - 1) < 0)
		return fail_errno(err, "cannot copy the link %s", mount->source);
	if (symlinkat(text, dir, name) == 0)
		return 0;
	int number = errno;
	if (readlinkat(dir, name, existing, sizeof(existing) - 1) > 0 && strcmp(text, existing) == 0)
		return 0;
	errno = number;
	return fail_errno(err, "cannot make the link %s", mount->destination);
}

static int mount_bind(struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	int index = (int)index_of(mount, root->plan->mounts);
	struct statx st;
	scoped_fd source =
		rootfs_open_source(root, index, mount->source, mount->copy_symlink ? O_NOFOLLOW : 0, err);
	if (source < 0)
		return -1;
	if (tree_stat(source, &st) < 0)
		return fail_errno(err, "cannot examine %s", mount->source);
	if (S_ISLNK(st.stx_mode))
		return copy_symlink(root, mount, source, err);

	scoped_fd tree = tree_clone(source, mount->recursive);
	if (tree < 0) {
		if (errno == EINVAL && !mount->recursive)
			suggest(err, "in a user namespace, a source with mounts below it needs rbind");
		return fail_errno(err, "cannot bind %s", mount->source);
	}
	if ((mount->idmap != REACH_NONE && root->helper.idmap(root->helper.context, index, tree, err) < 0) ||
	    set_all_flags(tree, mount, err) < 0)
		return -1;

	scoped_target target = { .fd = -1 };
	if (mount_target_open(root->fd, mount, S_ISDIR(st.stx_mode), tree, &target, err) < 0)
		return -1;
	return finish(root, mount, &tree, &target, err);
}

/*
 * Only the owner of a network namespace may mount its sysfs. The host's shows that namespace's
 * devices as well.
 */
static int bind_host_sysfs(const struct mount_plan *mount, struct error *err)
{
	struct statfs fs;
	scoped_fd sys = open("/sys", O_PATH | O_CLOEXEC);
	if (sys < 0 || fstatfs(sys, &fs) < 0 || fs.f_type != SYSFS_MAGIC)
		return -1;
	uint64_t restrictions =
		(mount->top.set | mount->tree.set) & ~(uint64_t)(MOUNT_ATTR__ATIME | MOUNT_ATTR_NODIRATIME);
	int tree = tree_clone_private(sys, true, (struct mount_flags){ .set = restrictions });
	if (tree >= 0)
		*err = (struct error){ 0 };
	return tree;
}

static int create_filesystem(const struct rootfs *root, const struct mount_plan *mount,
			     const struct mount_target *target, uint64_t flags, struct error *err)
{
	struct filesystem fs = { mount->type, mount->source, mount->parameters, .flags = flags };
	bool tmpfs = is_type(mount, "tmpfs");
	bool of_kernel = is_type(mount, "proc") || is_type(mount, "sysfs") || is_type(mount, "mqueue");

	char mode[8];
	snprintf(mode, sizeof(mode), "%o", target->st.stx_mode & ALLPERMS);
	if (tmpfs && target->existed)
		fs.extra[0] = (struct oci_pair){ "mode", mode };
	/* The kernel's filesystems may share their superblock with the host's mounts, labels included. */
	if (flags & MOUNT_ATTR_RDONLY && !of_kernel)
		fs.extra[1] = (struct oci_pair){ "ro", NULL };
	if (root->label && !of_kernel && !mount_has_parameter(mount, "context"))
		fs.extra[2] = (struct oci_pair){ "context", root->label };

	/*
	 * A device or a layer may be named relative to the bundle. If we may not go there, the kernel
	 * says so.
	 */
	if (!tmpfs && !of_kernel && !is_type(mount, "devpts") && chdir(root->plan->bundle) < 0 &&
	    errno != EACCES)
		return fail_errno(err, "cannot enter the bundle");

	int tree = tree_create(&fs, err);
	if (tree >= 0 || err->number != EPERM || !of_kernel)
		return tree;
	if (is_type(mount, "sysfs") && !(root->namespaces->created & CLONE_NEWNET))
		return bind_host_sysfs(mount, err);
	err->kind = ERROR_HOST;
	suggest(err, "in a user namespace this needs a new %s namespace%s",
		is_type(mount, "proc")    ? "pid"
		: is_type(mount, "sysfs") ? "network"
					  : "ipc",
		is_type(mount, "mqueue") ? "" : ", and a host on which nothing is mounted over its files");
	return -1;
}

/*
 * mqueue takes no context option. Its filesystem is its ipc namespace's, so the host's keeps its label; and a
 * user namespace may not relabel one whose owner it does not map.
 */
static int label_queues(const struct rootfs *root, const struct mount_plan *mount, int tree,
			struct error *err)
{
	if (!root->label || !is_type(mount, "mqueue") || !(root->namespaces->created & CLONE_NEWIPC))
		return 0;
	scoped_fd top = openat(tree, ".", O_RDONLY | O_CLOEXEC);
	if (top < 0 ||
	    (fsetxattr(top, "security.selinux", root->label, strlen(root->label), 0) < 0 && errno != EROFS &&
	     (errno != EPERM || !namespaces_has(root->namespaces, CLONE_NEWUSER))))
		return fail_errno(err, "cannot give %s the mount label", mount->destination);
	return 0;
}

static int mount_new(struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	scoped_target target = { .fd = -1 };
	if (mount_target_open(root->fd, mount, true, -1, &target, err) < 0)
		return -1;

	uint64_t flags = mount->top.set | (mount->tree.set & ~(mount->top.clear & MOUNT_ATTR__ATIME));
	if (mount_is_sealed_late(mount))
		flags &= ~(uint64_t)MOUNT_ATTR_RDONLY;
	scoped_fd tree = create_filesystem(root, mount, &target, flags, err);
	if (tree < 0 || label_queues(root, mount, tree, err) < 0)
		return -1;

	if (mount->copy_up) {
		bool keep_owner = !mount_has_parameter(mount, "uid") && !mount_has_parameter(mount, "gid");
		if (copy_up(target.fd, tree, keep_owner, err) < 0)
			return fail_within(err, "cannot copy up %s", mount->destination);
	}
	return finish(root, mount, &tree, &target, err);
}

static int mount_cgroups(struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	scoped_target target = { .fd = -1 };
	if (mount_target_open(root->fd, mount, true, -1, &target, err) < 0)
		return -1;
	scoped_fd tree = mount_cgroup_create(root, mount, err);
	if (tree < 0 || finish(root, mount, &tree, &target, err) < 0)
		return -1;
	return mount_cgroup_populate(root, mount, tree, err);
}

static int mount_change(const struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	/* No links: they would let the image choose which volume is changed. */
	struct statx st;
	scoped_fd tree = root_open_literal(root->fd, mount->destination, O_PATH);
	if (tree < 0 || tree_stat(tree, &st) < 0)
		return fail_errno_as(err, ERROR_CONFIG, "cannot open %s to remount it", mount->destination);
	if (!(st.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		return fail_config(err, "cannot remount %s: nothing is mounted there", mount->destination);

	if ((mount->parameters.count && tree_reconfigure(tree, &mount->parameters, err) < 0) ||
	    set_all_flags(tree, mount, err) < 0)
		return -1;
	return set_propagation(tree, mount, err);
}

int mount_apply(struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	root->held[index_of(mount, root->plan->mounts)] = -1;
	int result = mount->kind == MOUNT_BIND     ? mount_bind(root, mount, err)
		     : mount->kind == MOUNT_CGROUP ? mount_cgroups(root, mount, err)
		     : mount->kind == MOUNT_CHANGE ? mount_change(root, mount, err)
						   : mount_new(root, mount, err);
	return result < 0 ? fail_within(err, "%s", mount->field) : 0;
}

static const struct mount_plan *bind_at(const struct rootfs_plan *plan, int index, struct error *err)
{
	if (index >= 0 && (size_t)index < plan->mounts.count && plan->mounts.items[index].kind == MOUNT_BIND)
		return &plan->mounts.items[index];
	error_set(err, ERROR_SYSTEM, 0,
		  "the container's process asked about mount %d, which is no bind mount", index);
	return NULL;
}

int mount_open_source_for(const struct rootfs_plan *plan, int index, int proc, pid_t pid, struct error *err)
{
	const char *path = plan->path;
	int flags = O_DIRECTORY;
	if (index != ROOTFS_INDEX_OF_ROOT) {
		const struct mount_plan *mount = bind_at(plan, index, err);
		if (!mount)
			return -1;
		path = mount->source;
		flags = mount->copy_symlink ? O_NOFOLLOW : 0;
	}

	/*
	 * Through the child's own root: only a mount of its namespace can be cloned there, locked
	 * flags and all.
	 */
	char link[32];
	snprintf(link, sizeof(link), "%d/root", pid);
	scoped_fd top = procfs_follow(proc, link, O_PATH);
	int fd = top < 0 ? -1 : root_open(top, path, O_PATH | flags);
	return fd < 0 ? fail_errno_as(err, ERROR_CONFIG, "cannot open %s", path) : fd;
}

int mount_idmap_for(struct oci_arena *arena, const struct rootfs_plan *plan, int index, int tree,
		    const struct host *host, int proc, pid_t pid, struct error *err)
{
	const struct mount_plan *mount = bind_at(plan, index, err);
	if (!mount)
		return -1;
	scoped_fd users = mount->mappings.field
				  ? idmap_make_namespace(arena, &mount->mappings, host, proc, err)
				  : procfs_follow(proc, oci_format(arena, "%d/ns/user", pid), O_RDONLY);
	if (users < 0)
		return mount->mappings.field ? -1
					     : fail_errno(err, "cannot open the container's user namespace");

	struct mount_attr attr = { .attr_set = MOUNT_ATTR_IDMAP, .userns_fd = (unsigned)users };
	if (mount_setattr(tree, "", AT_EMPTY_PATH | (mount->idmap == REACH_TREE ? AT_RECURSIVE : 0), &attr,
			  sizeof(attr)) == 0)
		return 0;
	if (errno == EINVAL)
		suggest(err,
			"keep the source on a filesystem that supports idmapped mounts, such as ext4, xfs or btrfs");
	else if (errno == EPERM)
		suggest(err, "run as root, with a source that is not idmapped already");
	return fail_errno_as(err, ERROR_HOST, "cannot map the ids of %s", mount->source);
}
