#include "config/rootfs/helper.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "config/mount/flags.h"
#include "config/mount/tree.h"
#include "config/rootfs/sources.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/root.h"
#include "sys/text/path.h"

static int refuse(size_t index, struct error *err)
{
	return fail(err, ERROR_SYSTEM,
		    "the container's process asked about item %zu, which is not in its config", index);
}

static const struct mount_plan *mount_at(const struct rootfs_plan *plan, size_t index)
{
	return index < plan->mounts.count ? &plan->mounts.items[index] : NULL;
}

/*
 * Opens path from the child's root, as the child can clone only a mount of its own namespace. The mount keeps
 * the flags that are locked there.
 */
static int open_as_child_sees(const char *path, int flags, int proc, pid_t pid, struct error *err)
{
	char link[32];
	snprintf(link, sizeof(link), "%d/root", pid);
	scoped_fd top = procfs_follow(proc, link, O_PATH);
	int fd = top < 0 ? -1 : root_open(top, path, O_PATH | flags);
	return fd < 0 ? fail_errno(err, ERROR_PATH_UNUSABLE, "cannot open %s", path) : fd;
}

static int open_holder(const struct rootfs_plan *plan, int proc, pid_t pid, struct error *err)
{
	scoped_fd root = open_as_child_sees(plan->path, O_DIRECTORY, proc, pid, err);
	if (root < 0)
		return -1;
	int holder = tree_find_top(root);
	return holder < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot find the mount that holds %s", plan->path)
			  : holder;
}

static int clone_on_host(const struct rootfs_plan *plan, const struct mount_plan *mount, struct error *err)
{
	scoped_fd source =
		open(mount->source, O_PATH | O_CLOEXEC | (mount->source_nofollow ? O_NOFOLLOW : 0));
	/*
	 * The clone gets the propagation that the child's own copy has, so it is never a peer of the host's.
	 */
	struct mount_propagation cut = { 0 };
	if (plan->propagation.type & (MS_PRIVATE | MS_UNBINDABLE) && plan->propagation.recursive)
		cut = (struct mount_propagation){ MS_PRIVATE, true };
	else if (rootfs_cuts_off(plan, mount->source))
		cut.type = MS_PRIVATE;
	scoped_fd tree =
		source < 0 ? -1 : tree_clone_slave(source, mount->recursive, (struct mount_flags){ 0 });
	if (tree < 0 || tree_set_propagation(tree, cut) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot bind %s", mount->source);
	return fd_take(&tree);
}

int rootfs_helper_open(const struct rootfs_plan *plan, struct rootfs_request request, int proc, pid_t pid,
		       struct error *err)
{
	size_t index = request.index;
	enum rootfs_need need = request.need;
	const struct mount_plan *mount = mount_at(plan, index);
	const struct device_plan *device = devices_at(&plan->devices, index);
	bool is_bind = mount && mount->kind == MOUNT_BIND;
	if (need == NEED_ROOT)
		return open_as_child_sees(plan->path, O_DIRECTORY, proc, pid, err);
	if (need == NEED_HOLDER)
		return open_holder(plan, proc, pid, err);
	if (need == NEED_SOURCE && is_bind)
		return open_as_child_sees(mount->source, mount->source_nofollow ? O_NOFOLLOW : 0, proc, pid,
					  err);
	/* A source inside the root is never opened here, as the image's links would lead into the host. */
	if (need == NEED_CLONE && is_bind && !path_below(mount->source, plan->path))
		return clone_on_host(plan, mount, err);
	if (need == NEED_NODE && device)
		return devices_make_for(device, proc, pid, err);
	return refuse(index, err);
}

void rootfs_helper_kept_flags(const struct rootfs_plan *plan, size_t index, uint64_t flags,
			      const struct log *log)
{
	const struct mount_plan *mount = mount_at(plan, index);
	if (mount)
		mount_flags_warn(log, mount, flags);
}

/* The kernel takes the mappings for a mount in the form of a user namespace. */
static int open_mapping_namespace(struct oci_arena *arena, const struct mount_plan *mount,
				  const struct host *host, int proc, pid_t pid, struct error *err)
{
	if (mount->mappings.field)
		return idmap_make_namespace(arena, &mount->mappings, host, proc, err);
	int fd = procfs_follow(proc, oci_format(arena, "%d/ns/user", pid), O_RDONLY);
	return fd < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot open the container's user namespace") : fd;
}

void rootfs_mapper_close(struct rootfs_mapper *mapper)
{
	fd_drop(&mapper->users);
	mapper->mappings = NULL;
}

static bool are_same(const struct oci_id_mappings *a, const struct oci_id_mappings *b)
{
	return a->count == b->count &&
	       (!a->count || memcmp(a->items, b->items, a->count * sizeof(*a->items)) == 0);
}

int rootfs_helper_idmap(struct oci_arena *arena, struct rootfs_mapper *mapper, const struct rootfs_plan *plan,
			int index, int tree, const struct host *host, int proc, pid_t pid, struct error *err)
{
	const struct mount_plan *mount = mount_at(plan, (size_t)index);
	if (!mount || mount->idmap == REACH_NONE)
		return refuse((size_t)index, err);
	const struct idmap_plan *wanted = &mount->mappings;
	if (!mapper->mappings || !are_same(&mapper->mappings->uids, &wanted->uids) ||
	    !are_same(&mapper->mappings->gids, &wanted->gids)) {
		rootfs_mapper_close(mapper);
		mapper->users = open_mapping_namespace(arena, mount, host, proc, pid, err);
		if (mapper->users < 0)
			return -1;
		mapper->mappings = wanted;
	}

	struct mount_attr attr = { .attr_set = MOUNT_ATTR_IDMAP, .userns_fd = (unsigned)mapper->users };
	if (mount_setattr(tree, "", AT_EMPTY_PATH | (mount->idmap == REACH_TREE ? AT_RECURSIVE : 0), &attr,
			  sizeof(attr)) == 0)
		return 0;
	if (errno == EINVAL)
		suggest(err,
			"keep the source on a filesystem that supports idmapped mounts, such as ext4 or xfs");
	else if (errno == EPERM)
		suggest(err, "run as root, with a source that is not idmapped already");
	error_set(err, ERROR_NO_IDMAPPED_MOUNT, errno, mount->field, "cannot map the ids of %s",
		  mount->source ? mount->source : mount->type);
	error_relabel(err, NULL); /* the source names the mount well enough, and err->path stays */
	return -1;
}
