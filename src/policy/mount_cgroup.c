#include "policy/mount_cgroup.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#include "policy/tree.h"
#include "sys/fd.h"

#define HOST_CGROUPS "/sys/fs/cgroup"

/* Only restrictions: a user namespace may not change the atime mode of the host's mounts. */
static struct mount_flags restrictions(const struct mount_plan *mount)
{
	uint64_t atime = MOUNT_ATTR__ATIME | MOUNT_ATTR_NODIRATIME;
	return (struct mount_flags){ .set = (mount->top.set | mount->tree.set) & ~atime };
}

static bool shows_v1(const struct rootfs *root, const struct mount_plan *mount)
{
	for_each(dir, root->cgroup->dirs)
		if (*dir->controllers)
			return strcmp(mount->type, "cgroup") == 0;
	return false;
}

static int bind_cgroup(const char *path, const struct mount_plan *mount, struct error *err)
{
	scoped_fd source = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int tree = source < 0 ? -1 : tree_clone_private(source, true, restrictions(mount));
	return tree < 0 ? fail_errno(err, "cannot bind %s", path) : tree;
}

int mount_cgroup_create(const struct rootfs *root, const struct mount_plan *mount, struct error *err)
{
	if (shows_v1(root, mount)) {
		struct filesystem folders = {
			.type = "tmpfs",
			.extra = { { "mode", "755" }, { root->label ? "context" : NULL, root->label } },
			.flags = restrictions(mount).set & ~(uint64_t)MOUNT_ATTR_RDONLY,
		};
		return tree_create(&folders, err);
	}

	struct statfs fs;
	if (statfs(HOST_CGROUPS, &fs) < 0)
		return fail_errno_as(err, ERROR_HOST, "cannot examine " HOST_CGROUPS);
	bool hybrid_v2 = fs.f_type != CGROUP2_SUPER_MAGIC && strcmp(mount->type, "cgroup2") == 0;

	/* Only in a namespace of its own: in the host's, a new cgroup2 mount resets the host's options. */
	if (root->namespaces->created & CLONE_NEWCGROUP && (fs.f_type == CGROUP2_SUPER_MAGIC || hybrid_v2))
		return tree_create(&(struct filesystem){ "cgroup2", mount->source,
							 .flags = mount->top.set | restrictions(mount).set },
				   err);
	if (root->namespaces->joined & CLONE_NEWCGROUP)
		for_each(dir, root->cgroup->dirs)
			if (!*dir->controllers)
				return bind_cgroup(dir->path, mount, err);
	return bind_cgroup(hybrid_v2 ? HOST_CGROUPS "/unified" : HOST_CGROUPS, mount, err);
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

int mount_cgroup_populate(const struct rootfs *root, const struct mount_plan *mount, int tree,
			  struct error *err)
{
	if (!shows_v1(root, mount))
		return 0;
	for_each(dir, root->cgroup->dirs) {
		const char *name = basename(dir->mount);
		scoped_fd cgroup = bind_cgroup(dir->path, mount, err);
		if (cgroup < 0)
			return -1;
		if (mkdirat(tree, name, 0755) < 0 ||
		    move_mount(cgroup, "", tree, name, MOVE_MOUNT_F_EMPTY_PATH) < 0 ||
		    link_controllers(root->arena, tree, name) < 0)
			return fail_errno(err, "cannot mount the %s cgroup", name);
	}
	if (tree_set_flags(tree, restrictions(mount), false) < 0)
		return fail_errno(err, "cannot apply the options");
	return 0;
}
