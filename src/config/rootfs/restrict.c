#include "config/rootfs/rootfs.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sysmacros.h>

#include "config/mount/tree.h"
#include "sys/fd.h"
#include "sys/root.h"
#include "sys/text/path.h"

static const struct mount_flags read_only = { .set = MOUNT_ATTR_RDONLY };

/* What masks are cloned from. Neither is looked for in the root, where the image could supply it. */
struct masks {
	int file, folder;
};

static void masks_drop(struct masks *masks)
{
	fd_drop(&masks->file);
	fd_drop(&masks->folder);
}

static int mask_make(const struct rootfs *root, bool folder, struct error *err)
{
	if (folder) {
		struct filesystem empty = {
			.type = "tmpfs",
			.extra = { { "ro" }, { root->label ? "context" : NULL, root->label } },
			.flags = MOUNT_ATTR_RDONLY,
		};
		return tree_create(&empty, err);
	}
	/* Read-only, so that chmod and chown cannot reach the host's node. Writes to a device still work. */
	scoped_fd null = devices_open_host("/dev/null", S_IFCHR, makedev(1, 3), err);
	if (null < 0)
		return -1;
	int tree = tree_clone_private(null, false, read_only);
	return tree < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot bind the host's /dev/null") : tree;
}

static int mask_path(struct rootfs *root, struct masks *masks, int target, const struct statx *st,
		     const char *path, struct error *err)
{
	int *first = S_ISDIR(st->stx_mode) ? &masks->folder : &masks->file;
	if (*first < 0) {
		*first = mask_make(root, S_ISDIR(st->stx_mode), err);
		return *first < 0 ? -1 : rootfs_attach(root, *first, target, st, path, err);
	}
	/* The first mask may lie in a shared volume. Its clones must not be peers of it, and so of the host.
	 */
	scoped_fd tree = rootfs_may_reach_host(root->plan)
				 ? tree_clone_private(*first, false, (struct mount_flags){ 0 })
				 : tree_clone(*first, false);
	return tree < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot mask %s", path)
			: rootfs_attach(root, tree, target, st, path, err);
}

static int protect_path(struct rootfs *root, int target, const struct statx *st, const char *path,
			struct error *err)
{
	/* Mounts below the path keep their own flags, as with root.readonly. */
	bool is_root = tree_same_place(st, &root->place);
	scoped_fd tree = is_root ? -1 : tree_clone(target, true);
	if ((!is_root && tree < 0) || tree_set_flags(is_root ? root->fd : tree, read_only, false) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make %s read-only", path);
	return is_root ? 0 : rootfs_attach(root, tree, target, st, path, err);
}

/* The proc or sysfs that path lies in, or null. */
static const struct mount_plan *find_holder(const struct rootfs_plan *plan, const char *path)
{
	const struct mount_plan *holder = NULL;
	for_each(mount, plan->mounts) {
		if (mount->kind == MOUNT_CHANGE || !path_below(path, mount->destination))
			continue;
		if (mount_shows_kernel(mount))
			holder = mount;
		else if (holder && path_below(holder->destination, mount->destination))
			holder = NULL;
	}
	return strstr(path, "/..") ? NULL : holder;
}

/*
 * Whoever shares the root's folders can rename /proc, and the mount goes with it. A path in a proc or sysfs
 * is therefore looked up from that mount itself, or it could be made to seem absent.
 */
static int open_restricted(const struct rootfs *root, const char *path)
{
	const struct mount_plan *holder = find_holder(root->plan, path);
	if (!holder)
		return root_open(root->fd, path, O_PATH);
	return root_open(root->held[index_of(holder, root->plan->mounts)],
			 path_below(path, holder->destination), O_PATH);
}

/* Masks the path, or without masks makes it read-only. One that is not there needs neither. */
static int restrict_path(struct rootfs *root, const char *path, struct masks *masks, struct error *err)
{
	struct statx st;
	scoped_fd target = open_restricted(root, path);
	if (target < 0 && (errno == ENOENT || errno == ENOTDIR))
		return 0;
	if (target < 0 || tree_stat(target, &st) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open %s", path);
	return masks ? mask_path(root, masks, target, &st, path, err)
		     : protect_path(root, target, &st, path, err);
}

/*
 * Paths inside a proc or sysfs come first. Another path may cover that mount with a clone, and what we then
 * did through its descriptor would be hidden.
 */
static int restrict_paths(struct rootfs *root, const char *field, const struct rootfs_paths *paths,
			  struct masks *masks, struct error *err)
{
	for (int pass = 0; pass < 2; pass++)
		for_each(path, paths->list) {
			const struct mount_plan *holder = find_holder(root->plan, *path);
			bool inside = holder && strcmp(holder->destination, *path) != 0;
			if (inside == (pass == 0) && restrict_path(root, *path, masks, err) < 0)
				return fail_within_field(err,
							 FIELD("linux.%s[%zu]", field,
							       paths->indexes[index_of(path, paths->list)]));
		}
	return 0;
}

int rootfs_restrict(struct rootfs *root, struct error *err)
{
	const struct rootfs_plan *plan = root->plan;
	for_each(mount, plan->mounts)
		if (mount_is_sealed_late(mount) &&
		    tree_set_flags(root->held[index_of(mount, plan->mounts)], read_only, false) < 0)
			return fail_errno_at(err, ERROR_SYSTEM, mount->field, "cannot make %s read-only",
					     mount->destination);
	if (plan->readonly && tree_set_flags(root->fd, read_only, false) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "root.readonly", "cannot make the root read-only");

	/* The mounts made on a shared root are shared too. It cannot stay so, until it has been entered. */
	bool shared = plan->propagation.type == MS_SHARED && !plan->propagation.recursive;
	if (shared && tree_set_propagation(root->fd, plan->propagation) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "linux.rootfsPropagation", "cannot apply it");

	/* Masks first: a read-only path is a clone that covers the original, and takes its masks along. */
	__attribute__((cleanup(masks_drop))) struct masks masks = { -1, -1 };
	if (restrict_paths(root, "maskedPaths", &plan->masked, &masks, err) < 0 ||
	    restrict_paths(root, "readonlyPaths", &plan->read_only, NULL, err) < 0)
		return -1;
	if (shared && tree_set_propagation(root->fd, (struct mount_propagation){ MS_PRIVATE, false }) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "linux.rootfsPropagation", "cannot apply it");
	for (size_t i = 0; i < plan->mounts.count; i++)
		fd_drop(&root->held[i]);
	return 0;
}
