#include "checkpoint/stage.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sysmacros.h>

#include "config/mount/tree.h"
#include "config/rootfs/devices.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/root.h"
#include "sys/text/path.h"

#define SAME_CONFIG "restore with the mounts that the container was made with"

static const struct name restrictions[] = {
	{ "ro", ST_RDONLY }, { "nosuid", ST_NOSUID }, { "nodev", ST_NODEV }, { "noexec", ST_NOEXEC }, { 0 },
};

/* CRIU restores a mount with its saved flags, so a restriction that only the config has would be lost. */
static int check_restrictions(const struct saved_mount *saved, uint32_t wanted, struct error *err)
{
	for (const struct name *flag = restrictions; flag->name; flag++)
		if (flag->value & wanted & ~saved->restrictions) {
			suggest(err, SAME_CONFIG);
			return fail(err, ERROR_CHECKPOINT_MISMATCH,
				    "the config makes %s %s, and the checkpoint does not", saved->point,
				    flag->name);
		}
	return 0;
}

/* top is the path of the root. Returns the rest of point, or null if point is outside the root. */
static const char *point_in_root(const char *point, const char *top)
{
	return strcmp(top, "/") == 0 ? point : path_below(point, top);
}

/* Whether the checkpoint has a mount at the place to which path leads, after following links. */
static bool leads_to_saved(const struct rootfs *root, const char *path, const struct saved_mounts *saved)
{
	char top[PATH_MAX];
	char real[PATH_MAX];
	scoped_fd fd = root_open(root->fd, path, O_PATH);
	if (fd >= 0 && procfs_fd_path(root->proc, root->fd, top, sizeof(top)) >= 0 &&
	    procfs_fd_path(root->proc, fd, real, sizeof(real)) >= 0)
		path = point_in_root(real, top);
	return path && mounts_find(saved, *path ? path : "/");
}

void stage_keep_old_places(const struct rootfs *root, struct rootfs_plan *staged,
			   const struct oci_mounts *specs, const struct saved_mounts *saved)
{
	for_each(mount, staged->mounts) {
		const char *given = specs->items[index_of(mount, staged->mounts)].destination;
		if (!strstr(given, "/..") || leads_to_saved(root, mount->destination, saved))
			continue;
		if (strcmp(path_collapse(root->arena, given), mount->destination) == 0)
			mount->destination = path_tidy(root->arena, given);
	}
}

/* Whether the config takes this mount from the host. */
static bool is_volume(const struct rootfs *root, const struct mount_row *row, const struct mount_table *table,
		      const char *top)
{
	const struct mount_plan *holder = NULL;
	for_each(mount, root->plan->mounts)
		if (mount->kind != MOUNT_REMOUNT &&
		    strcmp(point_in_root(row->point, top), mount->destination) == 0)
			holder = mount;
	if (holder && holder->kind == MOUNT_BIND && !path_below(holder->source, root->plan->path))
		return true;

	/*
	 * A volume that came through a link or below an rbind is known by its filesystem, which the host has
	 * too. That says nothing of sysfs and mqueue, as this process shares those with the host.
	 */
	if (strcmp(row->type, "sysfs") == 0 || strcmp(row->type, "mqueue") == 0)
		return false;
	for_each(other, *table)
		if (!point_in_root(other->point, top) && strcmp(other->device, row->device) == 0)
			return true;
	return false;
}

/*
 * Whether the restored container will have a mount that the config asks for. If the checkpoint has a
 * filesystem of its own at that place, CRIU restores that one, which will not do for another type or for a
 * volume.
 */
static bool will_be_restored(const struct rootfs *root, const struct saved_mount *saved,
			     const struct mount_row *row, const struct mount_table *table, const char *top)
{
	if (saved->external || strcmp(saved->point, "/") == 0)
		return true;
	return strcmp(saved->type, row->type) == 0 && !is_volume(root, row, table, top);
}

/* CRIU restores only the saved mounts, and would silently leave out any other mount or mask. */
static int check_configured(const struct rootfs *root, const struct saved_mounts *saved, struct error *err)
{
	char top[PATH_MAX];
	struct mount_table table;
	if (procfs_fd_path(root->proc, root->fd, top, sizeof(top)) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot find the root in the mount table");
	if (mounts_read_table(root->arena, root->proc, "self", &table, err) < 0)
		return -1;
	for_each(row, table) {
		struct saved_mount built;
		const char *point = point_in_root(row->point, top);
		if (!point)
			continue;
		int visible = mounts_examine(root->fd, row, *point ? point : "/", &built, err);
		if (visible < 0)
			return -1;
		if (!visible)
			continue;
		const struct saved_mount *twin = mounts_find(saved, built.point);
		if (!twin || !will_be_restored(root, twin, row, &table, top)) {
			suggest(err, SAME_CONFIG);
			return fail(err, ERROR_CHECKPOINT_MISMATCH,
				    "the config has a mount on %s that is not in the checkpoint",
				    built.point);
		}
		if (check_restrictions(twin, built.restrictions, err) < 0)
			return -1;
	}
	return 0;
}

/* For a bound device node: whether the runtime had made it on a tmpfs, rather than taken the host's. */
static bool was_made_node(const struct saved_mount *saved)
{
	return strcmp(saved->type, "tmpfs") == 0 && !(saved->restrictions & ST_RDONLY);
}

/*
 * In a user namespace, each device node is a bind mount, while the root that is built here has plain nodes.
 * If the runtime had made the saved node, the container may change it, so its source must not be the host's
 * node.
 */
static int open_device(const struct saved_mount *saved, int *built, const struct statx *st, uint32_t wanted,
		       struct error *err)
{
	if (check_restrictions(saved, wanted & ST_NODEV, err) < 0)
		return -1;
	if (was_made_node(saved))
		return fd_take(built);
	return devices_open_host(saved->point, st->stx_mode & S_IFMT,
				 makedev(st->stx_rdev_major, st->stx_rdev_minor), err);
}

/* Opens what an external mount is to be restored from. */
static int open_source(int root, const struct saved_mount *saved, struct error *err)
{
	struct statx st;
	uint32_t wanted = 0;
	scoped_fd source = root_open_literal(root, saved->point, O_PATH);
	if (source >= 0 && tree_stat(source, &st) == 0 && mounts_read_restrictions(source, &wanted) == 0) {
		if (st.stx_attributes & STATX_ATTR_MOUNT_ROOT)
			return check_restrictions(saved, wanted, err) < 0 ? -1 : fd_take(&source);
		if (S_ISCHR(st.stx_mode) || S_ISBLK(st.stx_mode))
			return open_device(saved, &source, &st, wanted, err);
	}
	suggest(err, SAME_CONFIG);
	return fail(err, ERROR_CHECKPOINT_MISMATCH,
		    "the checkpoint has a mount on %s that is not in the config", saved->point);
}

/*
 * If two mounts of one filesystem were saved with equal flags, CRIU does not set those on the second, which
 * then keeps the flags of its source. So each source gets the saved restrictions, which the config may not
 * ask for.
 */
static struct mount_flags flags_to_stage(const struct saved_mount *saved, int source)
{
	struct mount_flags flags = { .set = saved->restrictions & MOUNTS_RESTRICTIONS };

	/*
	 * A node that the runtime made is restored from the one in our /dev, whose mount flags differ. CRIU
	 * cannot lift them inside the user namespace, so they are cleared beforehand.
	 */
	struct statx st;
	if (was_made_node(saved) && tree_stat(source, &st) == 0 &&
	    !(st.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		flags.clear = MOUNT_ATTR__ATIME | MOUNT_ATTR_NODIRATIME | MOUNT_ATTR_NOEXEC;
	return flags;
}

/* Mounts a clone of source on a new entry of the stage. Returns -1 with errno set. */
static int mount_clone(int stage, const char *name, int source, struct mount_flags flags)
{
	scoped_fd tree = tree_clone(source, false);
	if (tree < 0)
		return -1;
	if (tree_set_flags(tree, flags, false) < 0)
		return -1;
	struct statx st;
	if (tree_stat(tree, &st) < 0)
		return -1;
	int made = S_ISDIR(st.stx_mode) ? mkdirat(stage, name, 0700) : mknodat(stage, name, S_IFREG, 0);
	if (made < 0)
		return -1;
	return move_mount(tree, "", stage, name, MOVE_MOUNT_F_EMPTY_PATH);
}

static int put_on_stage(int stage, const char *name, int source, struct mount_flags flags, struct error *err)
{
	if (mount_clone(stage, name, source, flags) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot mount " MOUNTS_STAGE "/%s for CRIU", name);
	return 0;
}

static int make_stage(struct error *err)
{
	/* With a shared rootfsPropagation the host would still see what is mounted here. */
	scoped_fd top = open("/", O_PATH | O_CLOEXEC);
	if (top < 0 || tree_stop_sending(top) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot stop mounts from reaching the host");
	scoped_fd stage = tree_create(&(struct filesystem){ "tmpfs", .extra = { { "mode", "711" } } }, err);
	if (stage < 0)
		return -1;
	scoped_fd place = open(MOUNTS_STAGE, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (place < 0 || tree_attach(stage, place) < 0)
		return fail_errno(err, ERROR_HOST, "cannot mount on " MOUNTS_STAGE " for CRIU");
	return fd_take(&stage);
}

int stage_mounts(const struct rootfs *root, const struct saved_mounts *saved, struct error *err)
{
	if (check_configured(root, saved, err) < 0)
		return -1;
	scoped_fd stage = make_stage(err);
	if (stage < 0)
		return -1;
	for_each(mount, *saved) {
		if (!mount->external)
			continue;
		scoped_fd source = open_source(root->fd, mount, err);
		if (source < 0)
			return -1;
		const char *name = oci_format(root->arena, "m%zu", index_of(mount, *saved));
		if (put_on_stage(stage, name, source, flags_to_stage(mount, source), err) < 0)
			return -1;
	}
	return put_on_stage(stage, basename(MOUNTS_STAGED_ROOT), root->fd, (struct mount_flags){ 0 }, err);
}
