#include "config/rootfs/mount_cgroup.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#include "config/mount/tree.h"
#include "sys/fd.h"

#define HOST_CGROUPS "/sys/fs/cgroup"
#define FIRST_CGROUP_NAMESPACE 0xEFFFFFFBU /* its inode number, which the kernel fixes */

/* Only restrictions: a user namespace may not change the atime mode of the host's mounts. */
static struct mount_flags restrictions(const struct mount_plan *mount)
{
	uint64_t atime = MOUNT_ATTR__ATIME | MOUNT_ATTR_NODIRATIME;
	return (struct mount_flags){ .set = (mount->top.set | mount->tree.set) & ~atime };
}

/*
 * What runc adds to a v1 cgroup mount unasked. A restore demands every flag of the root that is built for it,
 * and older checkpoints lack these.
 */
static uint64_t implied_flags(const struct rootfs *root)
{
	return root->for_restore ? 0 : MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC;
}

/* Where the container is in this hierarchy. Without a cgroup of its own it stays in the caller's. */
static const char *find_cgroup(const struct rootfs *root, const struct cgroup_hierarchy *hierarchy)
{
	for_each(dir, root->cgroup->dirs)
		if (strcmp(dir->mount, hierarchy->mount) == 0)
			return dir->path;
	return oci_format(root->arena, "%s/%s", hierarchy->mount, hierarchy->own);
}

static bool shows_v1(const struct rootfs *root, const struct mount_plan *mount)
{
	for_each(hierarchy, root->cgroup_host->hierarchies)
		if (*hierarchy->controllers)
			return strcmp(mount->type, "cgroup") == 0;
	return false;
}

/* Never a peer of the host's: a mount that arrived there would keep delete from removing the cgroup. */
static int bind_cgroup(const char *path, bool follows_host, struct mount_flags flags, struct error *err)
{
	scoped_fd source = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int tree =
		source < 0 ? -1 : (follows_host ? tree_clone_slave : tree_clone_private)(source, true, flags);
	return tree < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot bind %s", path) : tree;
}

/* Inside the machine's first cgroup namespace, a new cgroup2 mount would reset the options of the host's. */
static bool may_mount_v2(const struct rootfs *root)
{
	if (root->namespaces->created & CLONE_NEWCGROUP)
		return true;
	struct stat st;
	return root->namespaces->joined & CLONE_NEWCGROUP &&
	       fstatat(root->proc, "self/ns/cgroup", &st, 0) == 0 && st.st_ino != FIRST_CGROUP_NAMESPACE;
}

static int mount_v2(const struct mount_plan *mount, struct error *err)
{
	struct filesystem fs = { "cgroup2", mount->source,
				 .flags = mount->top.set | restrictions(mount).set };
	return tree_create(&fs, err);
}

/* A joined namespace may not be our user namespace's to mount. The container then sees its own cgroup. */
static int mount_v2_or_own(const struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	int tree = mount_v2(mount, err);
	if (tree >= 0 || err->number != EPERM || !(root->namespaces->joined & CLONE_NEWCGROUP))
		return tree;
	for_each(dir, root->cgroup->dirs)
		if (!*dir->controllers) {
			*err = (struct error){ 0 };
			return bind_cgroup(dir->path, true, restrictions(mount), err);
		}
	return -1;
}

int mount_cgroup_create(const struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	if (shows_v1(root, mount)) {
		struct filesystem folders = {
			.type = "tmpfs",
			.extra = { { "mode", "755" }, { root->label ? "context" : NULL, root->label } },
			.flags = implied_flags(root),
		};
		return tree_create(&folders, err);
	}

	struct statfs fs;
	if (statfs(HOST_CGROUPS, &fs) < 0)
		return fail_errno(err, ERROR_HOST, "cannot examine " HOST_CGROUPS);
	bool hybrid_v2 = fs.f_type != CGROUP2_SUPER_MAGIC && strcmp(mount->type, "cgroup2") == 0;

	bool host_has_none =
		hybrid_v2 && (statfs(HOST_CGROUPS "/unified", &fs) < 0 || fs.f_type != CGROUP2_SUPER_MAGIC);

	if (host_has_none || (may_mount_v2(root) && fs.f_type == CGROUP2_SUPER_MAGIC))
		return mount_v2_or_own(root, mount, err);
	return bind_cgroup(hybrid_v2 ? HOST_CGROUPS "/unified" : HOST_CGROUPS, true, restrictions(mount),
			   err);
}

/* Hosts link cpu and cpuacct to their joint "cpu,cpuacct", and programs rely on it. */
static int link_controllers(struct oci_arena *arena, int tree, const char *name)
{
	if (!strchr(name, ','))
		return 0;
	for (char *rest = oci_copy(arena, name, strlen(name)); rest;)
		if (symlinkat(name, tree, strsep(&rest, ",")) < 0)
			return -1;
	return 0;
}

static int open_hierarchy(const struct rootfs *root, const struct cgroup_hierarchy *hierarchy,
			  const struct mount_plan *mount, struct error *err)
{
	bool in_namespace = namespaces_has(root->namespaces, CLONE_NEWCGROUP);
	struct mount_flags flags = restrictions(mount);
	if (in_namespace)
		flags.set |= implied_flags(root);
	/* Only the host's root may change the atime mode. On a restore, CRIU sets the saved one. */
	if (!root->for_restore && !namespaces_has(root->namespaces, CLONE_NEWUSER) &&
	    root->plan->runtime_is_host_root) {
		flags.set |= mount->top.set;
		flags.clear = mount->top.clear & MOUNT_ATTR__ATIME;
	}

	/* /proc/self/cgroup counts from the top of a joined namespace, and only a new mount starts there. */
	if (root->namespaces->joined & CLONE_NEWCGROUP && *hierarchy->controllers) {
		struct filesystem fs = { "cgroup", "cgroup", .flags = flags.set };
		fs.parameters.items = oci_new(root->arena, struct oci_pair, strlen(hierarchy->controllers));
		for (char *rest = oci_format(root->arena, "%s", hierarchy->controllers); rest;) {
			char *value = strsep(&rest, ",");
			const char *key = strsep(&value, "=");
			fs.parameters.items[fs.parameters.count++] = (struct oci_pair){ key, value };
		}
		int tree = tree_create(&fs, err);
		/* EPERM: the namespace is not our user namespace's to mount. */
		if (tree >= 0 || err->number != EPERM)
			return tree;
		*err = (struct error){ 0 };
	}
	return bind_cgroup(find_cgroup(root, hierarchy), !in_namespace, flags, err);
}

int mount_cgroup_populate(const struct rootfs *root, const struct mount_plan *mount, int tree,
			  struct error *err)
{
	if (!shows_v1(root, mount))
		return 0;
	for_each(hierarchy, root->cgroup_host->hierarchies) {
		/* A hybrid host's v2 hierarchy takes a mount of type cgroup2. */
		if (!*hierarchy->controllers && !root->shows_unified)
			continue;
		const char *name = basename(hierarchy->mount);
		scoped_fd cgroup = open_hierarchy(root, hierarchy, mount, err);
		if (cgroup < 0)
			return -1;
		if (mkdirat(tree, name, 0755) < 0 ||
		    move_mount(cgroup, "", tree, name, MOVE_MOUNT_F_EMPTY_PATH) < 0 ||
		    link_controllers(root->arena, tree, name) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot mount the %s cgroup", name);
	}
	if (tree_set_flags(tree, restrictions(mount), false) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot apply the options");
	return 0;
}
