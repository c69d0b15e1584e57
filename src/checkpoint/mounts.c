#include "checkpoint/mounts.h"

#include <fcntl.h>
#include <string.h>

#include "config/mount/tree.h"
#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/root.h"
#include "sys/text/names.h"

/* The types of filesystem that CRIU can create itself at a restore. */
static const char *const own_types[] = { "tmpfs", "proc", "sysfs", "devpts", "mqueue" };

int mounts_read_table(struct oci_arena *arena, int proc, const char *process, struct mount_table *table,
		      struct error *err)
{
	if (procfs_read_mounts(arena, proc, process, "", table) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read /proc/%s/mountinfo", process);
	return 0;
}

int mounts_read_restrictions(int fd, uint32_t *flags)
{
	struct statvfs fs;
	if (fstatvfs(fd, &fs) < 0)
		return -1;
	*flags = fs.f_flag & MOUNTS_RESTRICTIONS;
	return 0;
}

int mounts_examine(int root, const struct mount_row *row, const char *point, struct saved_mount *mount,
		   struct error *err)
{
	struct statx st;
	*mount = (struct saved_mount){ point, row->type };
	scoped_fd fd = root_open_literal(root, point, O_PATH);
	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP))
		return 0;
	if (fd < 0 || tree_stat(fd, &st) < 0 || mounts_read_restrictions(fd, &mount->restrictions) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot examine the mount on %s", point);
	return st.stx_mnt_id == row->id;
}

const struct saved_mount *mounts_find(const struct saved_mounts *mounts, const char *point)
{
	for_each(mount, *mounts)
		if (strcmp(mount->point, point) == 0)
			return mount;
	return NULL;
}

/* Whether the container has only a part of this filesystem, such as a device node that the runtime made. */
static bool is_fragment(const struct mount_row *row, const struct mount_table *table)
{
	for_each(other, *table)
		if (strcmp(other->device, row->device) == 0 && strcmp(other->root, "/") == 0)
			return false;
	return true;
}

/* CRIU is given the root by an option of its own, so that mount does not count. */
static bool is_external(const struct mount_row *row, const struct mount_table *table,
			const struct mount_table *host)
{
	if (strcmp(row->point, "/") == 0)
		return false;
	if (is_fragment(row, table))
		return true;
	for_each(outside, *host)
		if (strcmp(outside->device, row->device) == 0)
			return true;
	for (size_t i = 0; i < COUNT(own_types); i++)
		if (strcmp(row->type, own_types[i]) == 0)
			return false;
	return true;
}

static int check_external(const struct mount_row *row, const struct saved_mounts *visible, struct error *err)
{
	if (strpbrk(row->point, "[]")) {
		suggest(err, "mount it elsewhere; a symbolic link in the image may have led it there");
		return fail(err, ERROR_UNSUPPORTED,
			    "cannot checkpoint the mount on %s: CRIU reads brackets as syntax", row->point);
	}
	if (strstr(row->root, "//deleted")) {
		suggest(err, "change a bound file in place, or bind its folder");
		return fail(err, ERROR_STATE,
			    "cannot checkpoint the mount on %s: its source was removed or replaced",
			    row->point);
	}
	/*
	 * CRIU knows an external mount only by its mount point, so the topmost mount there must be external
	 * too.
	 */
	const struct saved_mount *top = mounts_find(visible, row->point);
	if (top && top->external)
		return 0;
	suggest(err, "remove it from mounts");
	return fail(err, ERROR_UNSUPPORTED, "cannot checkpoint the mount on %s, which another mount hides",
		    row->point);
}

int mounts_survey(struct oci_arena *arena, int proc, pid_t pid, struct saved_mounts *mounts,
		  struct error *err)
{
	struct mount_table host;
	struct mount_table table;
	if (mounts_read_table(arena, proc, "self", &host, err) < 0)
		return -1;
	if (mounts_read_table(arena, proc, oci_format(arena, "%d", pid), &table, err) < 0)
		return -1;
	scoped_fd root = procfs_follow(proc, oci_format(arena, "%d/root", pid), O_PATH);
	if (root < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open the container's root");

	*mounts = (struct saved_mounts){ 0 };
	for_each(row, table) {
		struct saved_mount mount;
		int visible = mounts_examine(root, row, row->point, &mount, err);
		if (visible < 0)
			return -1;
		mount.external = is_external(row, &table, &host);
		if (visible)
			list_add(arena, mounts, mount);
	}
	for_each(row, table)
		if (is_external(row, &table, &host) && check_external(row, mounts, err) < 0)
			return -1;
	return 0;
}

bool mounts_equal(const struct saved_mounts *a, const struct saved_mounts *b)
{
	if (a->count != b->count)
		return false;
	for (size_t i = 0; i < a->count; i++) {
		const struct saved_mount *x = &a->items[i];
		const struct saved_mount *y = &b->items[i];
		if (strcmp(x->point, y->point) != 0 || strcmp(x->type, y->type) != 0 ||
		    x->restrictions != y->restrictions || x->external != y->external)
			return false;
	}
	return true;
}

const char *mounts_for_dump(struct oci_arena *arena, const struct saved_mount *mount, size_t index)
{
	return oci_format(arena, "mnt[%s]:m%zu", mount->point, index);
}

const char *mounts_for_restore(struct oci_arena *arena, size_t index)
{
	return oci_format(arena, "mnt[m%zu]:" MOUNTS_STAGE "/m%zu", index, index);
}
