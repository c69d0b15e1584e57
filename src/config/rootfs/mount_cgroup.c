#include "config/rootfs/mount_cgroup.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#include "config/mount/tree.h"
#include "libocispec/list.h"
#include "sys/fd.h"

#define HOST_CGROUPS "/sys/fs/cgroup"
#define FIRST_CGROUP_NAMESPACE 0xEFFFFFFBU /* its inode number, which the kernel fixes */

/*
 * The flags that runc adds to every v1 cgroup mount. They are left out for a restore, which fails if the new
 * root has a flag that the checkpoint lacks, as older checkpoints lack these.
 */
static uint64_t implied_flags(const struct rootfs *root)
{
	return root->for_restore ? 0 : MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC;
}

/* That may be the container's own, or one that the runtime itself is in. */
static bool in_user_namespace(const struct rootfs *root)
{
	return namespaces_has(root->namespaces, CLONE_NEWUSER) || !root->plan->runtime_is_host_root;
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

/*
 * The clone is never a peer of the host's mount. A mount that propagated to the host would keep delete from
 * removing the cgroup.
 */
static int bind_cgroup(const char *path, bool follows_host, struct mount_flags flags, struct error *err)
{
	scoped_fd source = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int tree = -1;
	if (source >= 0)
		tree = follows_host ? tree_clone_slave(source, true, flags)
				    : tree_clone_private(source, true, flags);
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
				 .flags = mount->top.set | mount_restrictions(mount).set };
	return tree_create(&fs, err);
}

/*
 * Our user namespace may lack the right to mount in a cgroup namespace that we have joined. The container's
 * own cgroup is then bound instead.
 */
static int mount_v2_or_own(const struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	int tree = mount_v2(mount, err);
	if (tree >= 0 || err->number != EPERM || !(root->namespaces->joined & CLONE_NEWCGROUP))
		return tree;
	for_each(dir, root->cgroup->dirs)
		if (!*dir->controllers) {
			*err = (struct error){ 0 };
			return bind_cgroup(dir->path, true, mount_restrictions(mount), err);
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
	/* runc makes a new mount here, which is private. Only in a user namespace does it bind, as a slave.
	 */
	return bind_cgroup(hybrid_v2 ? HOST_CGROUPS "/unified" : HOST_CGROUPS, in_user_namespace(root),
			   mount_restrictions(mount), err);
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

static int attach_hierarchy(struct oci_arena *arena, int cgroup, int tree, const char *name)
{
	if (mkdirat(tree, name, 0755) < 0)
		return -1;
	if (move_mount(cgroup, "", tree, name, MOVE_MOUNT_F_EMPTY_PATH) < 0)
		return -1;
	return link_controllers(arena, tree, name);
}

static int open_hierarchy(const struct rootfs *root, const struct cgroup_hierarchy *hierarchy,
			  const struct mount_plan *mount, struct error *err)
{
	bool in_namespace = namespaces_has(root->namespaces, CLONE_NEWCGROUP);
	struct mount_flags flags = mount_restrictions(mount);
	if (in_namespace)
		flags.set |= implied_flags(root);
	/* Only the host's root may change the atime mode. On a restore, CRIU sets the saved one. */
	if (!root->for_restore && !in_user_namespace(root)) {
		flags.set |= mount->top.set;
		flags.clear = mount->top.clear & MOUNT_ATTR__ATIME;
	}

	/*
	 * In a joined namespace, the paths in /proc/self/cgroup start at the top of that namespace. Only a
	 * new mount has the same top.
	 */
	if (root->namespaces->joined & CLONE_NEWCGROUP && *hierarchy->controllers) {
		struct filesystem fs = { "cgroup", "cgroup", .flags = flags.set };
		for (char *rest = oci_format(root->arena, "%s", hierarchy->controllers); rest;) {
			char *value = strsep(&rest, ",");
			const char *key = strsep(&value, "=");
			list_add(root->arena, &fs.parameters, { key, value });
		}
		int tree = tree_create(&fs, err);
		/* After EPERM, which says that our user namespace may not mount it, we bind instead. */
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
		/* A hybrid host's v2 hierarchy is shown only by a mount of type cgroup2. */
		if (!*hierarchy->controllers && !root->shows_unified)
			continue;
		const char *name = basename(hierarchy->mount);
		scoped_fd cgroup = open_hierarchy(root, hierarchy, mount, err);
		if (cgroup < 0)
			return -1;
		if (attach_hierarchy(root->arena, cgroup, tree, name) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot mount the %s cgroup", name);
	}
	if (tree_set_flags(tree, mount_restrictions(mount), false) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot apply the options");
	return 0;
}
