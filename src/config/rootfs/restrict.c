/* The step of rootfs.h that makes mounts and paths read-only, and masks paths. */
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

/*
 * The first mask of each type, of which the later ones are clones, or -1. Neither comes from the root, where
 * the image could supply a fake.
 */
struct masks {
	int file, folder;
};

static void masks_drop(struct masks *masks)
{
	fd_drop(&masks->file);
	fd_drop(&masks->folder);
}

/* Older kernels clone only what is attached, so the file's tmpfs lies on the root for a moment. */
static int make_empty_file(const struct rootfs *root, struct error *err)
{
	struct filesystem fs = { .type = "tmpfs",
				 .extra = { { root->label ? "context" : NULL, root->label } } };
	scoped_fd holder = tree_create(&fs, err);
	if (holder < 0)
		return -1;
	scoped_fd file = root_make(holder, "/empty", S_IFREG);
	if (file < 0 || tree_attach(holder, root->fd) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make an empty file");
	scoped_fd tree = tree_clone_private(file, false, read_only);
	if (tree < 0 || tree_detach(holder) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot bind an empty file");
	return fd_take(&tree);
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
	if (root->plan->regular_masks)
		return make_empty_file(root, err);
	/* The mount is read-only, so that chmod and chown cannot reach the host's node. Writes still work. */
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
	/*
	 * If the first mask lies in a shared volume, it has peers on the host. Its clones must not join them.
	 */
	scoped_fd tree = rootfs_may_reach_host(root->plan)
				 ? tree_clone_private(*first, false, (struct mount_flags){ 0 })
				 : tree_clone(*first, false);
	return tree < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot mask %s", path)
			: rootfs_attach(root, tree, target, st, path, err);
}

static int make_read_only(struct rootfs *root, int target, const struct statx *st, const char *path,
			  struct error *err)
{
	/* Mounts below the path keep their own flags, as with root.readonly. */
	bool is_root = tree_same_place(st, &root->place);
	scoped_fd tree = is_root ? -1 : tree_clone(target, true);
	if ((!is_root && tree < 0) || tree_set_flags(is_root ? root->fd : tree, read_only, false) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make %s read-only", path);
	return is_root ? 0 : rootfs_attach(root, tree, target, st, path, err);
}

/* The proc or sysfs mount that path lies in, or null. A path with ".." may leave it, and so has none. */
static const struct mount_plan *find_holder(const struct rootfs_plan *plan, const char *path)
{
	const struct mount_plan *holder = NULL;
	for_each(mount, plan->mounts) {
		if (mount->kind == MOUNT_REMOUNT || !path_below(path, mount->destination))
			continue;
		if (mount_is_proc_or_sysfs(mount))
			holder = mount;
		else if (holder && path_below(holder->destination, mount->destination))
			holder = NULL;
	}
	return strstr(path, "/..") ? NULL : holder;
}

/*
 * Whoever shares the root's folders can rename /proc, and the mount goes with it. A path in a proc or sysfs
 * is therefore looked up from that mount's descriptor. By name it could seem absent, and stay unmasked.
 */
static int open_restricted(const struct rootfs *root, const char *path, const struct mount_plan *holder)
{
	if (!holder)
		return root_open(root->fd, path, O_PATH);
	return root_open(root->held[index_of(holder, root->plan->mounts)],
			 path_below(path, holder->destination), O_PATH);
}

/* Masks the path, or makes it read-only if masks is null. A path that does not exist is skipped. */
static int restrict_path(struct rootfs *root, const char *path, const struct mount_plan *holder,
			 struct masks *masks, struct error *err)
{
	struct statx st;
	scoped_fd target = open_restricted(root, path, holder);
	if (target < 0 && (errno == ENOENT || errno == ENOTDIR))
		return 0;
	if (target < 0 || tree_stat(target, &st) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open %s", path);
	return masks ? mask_path(root, masks, target, &st, path, err)
		     : make_read_only(root, target, &st, path, err);
}

/*
 * Paths inside a proc or sysfs come first. Another path may cover that mount with a clone, which would hide
 * whatever we did through the mount's descriptor afterwards.
 */
static int restrict_paths(struct rootfs *root, const char *field, const struct rootfs_paths *paths,
			  struct masks *masks, struct error *err)
{
	const struct mount_plan **holders =
		oci_new(root->arena, const struct mount_plan *, paths->list.count);
	/* There may be thousands of both paths and mounts, but only a few of these. */
	for_each(mount, root->plan->mounts)
		for (size_t i = 0; i < paths->list.count && mount_is_proc_or_sysfs(mount); i++)
			if (path_below(paths->list.items[i], mount->destination))
				holders[i] = find_holder(root->plan, paths->list.items[i]);

	for (int pass = 0; pass < 2; pass++)
		for (size_t i = 0; i < paths->list.count; i++) {
			const char *path = paths->list.items[i];
			bool inside = holders[i] && strcmp(holders[i]->destination, path) != 0;
			if (inside == (pass == 0) && restrict_path(root, path, holders[i], masks, err) < 0)
				return fail_within_field(err,
							 FIELD("linux.%s[%zu]", field, paths->indexes[i]));
		}
	return 0;
}

int rootfs_restrict(struct rootfs *root, struct error *err)
{
	const struct rootfs_plan *plan = root->plan;
	for_each(mount, plan->mounts)
		if (mount_turns_read_only_late(mount) &&
		    tree_set_flags(root->held[index_of(mount, plan->mounts)], read_only, false) < 0)
			return fail_errno_at(err, ERROR_SYSTEM, mount->field, "cannot make %s read-only",
					     mount->destination);
	if (plan->readonly && tree_set_flags(root->fd, read_only, false) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "root.readonly", "cannot make the root read-only");

	/*
	 * Under a shared root, masks and read-only paths are to be shared too, which they inherit if the root
	 * is shared while they are made. It turns private again below, as a shared root cannot be pivoted.
	 */
	bool shared = plan->propagation.type == MS_SHARED && !plan->propagation.recursive;
	if (shared && tree_set_propagation(root->fd, plan->propagation) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "linux.rootfsPropagation", "cannot apply it");

	/*
	 * Masks come first: a read-only path is a clone that covers the original, and takes its masks along.
	 */
	__attribute__((cleanup(masks_drop))) struct masks masks = { -1, -1 };
	if (restrict_paths(root, "maskedPaths", &plan->masked, &masks, err) < 0)
		return -1;
	if (restrict_paths(root, "readonlyPaths", &plan->read_only, NULL, err) < 0)
		return -1;
	if (shared && tree_set_propagation(root->fd, (struct mount_propagation){ MS_PRIVATE, false }) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "linux.rootfsPropagation", "cannot apply it");
	for (size_t i = 0; i < plan->mounts.count; i++)
		fd_drop(&root->held[i]);
	return 0;
}
