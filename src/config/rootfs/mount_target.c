#include "config/rootfs/mount_target.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#include "config/mount/tree.h"
#include "sys/fd.h"
#include "sys/root.h"
#include "sys/text/path.h"

enum { PROC_ROOT_INODE = 1 };

/* The parts of /proc that tools such as lxcfs mount over. No security decision rests on these. */
static const char *const replaceable_in_proc[] = {
	"/proc/cpuinfo",
	"/proc/diskstats",
	"/proc/loadavg",
	"/proc/meminfo",
	"/proc/net/dev",
	"/proc/pressure",
	"/proc/slabinfo",
	"/proc/stat",
	"/proc/swaps",
	"/proc/uptime",
	"/proc/driver/nvidia",
	"/proc/sys/crypto/fips_enabled",
	"/proc/sys/fs/binfmt_misc",
	"/proc/sys/kernel/ns_last_pid",
	"/proc/sys/kernel/random/boot_id",
};

static bool is_replaceable(const char *path)
{
	for (size_t i = 0; i < COUNT(replaceable_in_proc); i++)
		if (path_below(path, replaceable_in_proc[i]))
			return true;
	return false;
}

static bool is_new(const struct mount_plan *mount, const char *type)
{
	return mount->kind == MOUNT_NEW && strcmp(mount->type, type) == 0;
}

static bool is_whole_procfs(const struct mount_plan *mount, int bound)
{
	struct statfs fs;
	struct stat st;
	return is_new(mount, "proc") ||
	       (bound >= 0 && fstatfs(bound, &fs) == 0 && fs.f_type == PROC_SUPER_MAGIC &&
		fstat(bound, &st) == 0 && st.st_ino == PROC_ROOT_INODE);
}

static int refuse_in_proc(const char *path, struct error *err)
{
	suggest(err, "to hide it, list it in linux.maskedPaths");
	return fail(err, ERROR_UNSAFE, "%s is inside /proc, where nothing may be mounted", path);
}

/* Programs in the container trust /proc, and so does cleat. No mount may fake it or a part of it. */
static int check_name(const struct mount_plan *mount, int bound, struct error *err)
{
	const char *path = mount->destination;
	if (!path_below(path, "/proc") || is_replaceable(path))
		return 0;
	if (strcmp(path, "/proc") != 0)
		return refuse_in_proc(path, err);
	if (!is_whole_procfs(mount, bound))
		return fail(err, ERROR_UNSAFE, "only a proc filesystem may be mounted on /proc");
	return 0;
}

/*
 * Examines the container's /proc. If we mounted it, its descriptor is used, as someone who shares the root's
 * folders could rename it.
 */
static int stat_own_proc(const struct rootfs *root, const struct mount_plan *current, struct statx *st)
{
	for (size_t i = index_of(current, root->plan->mounts); i-- > 0;)
		if (root->held[i] >= 0 && strcmp(root->plan->mounts.items[i].destination, "/proc") == 0)
			return tree_stat(root->held[i], st);
	scoped_fd proc = root_open(root->fd, "/proc", O_PATH);
	return proc < 0 ? -1 : tree_stat(proc, st);
}

/*
 * The image's links must not lead a mount into the container's /proc. Any other proc, such as the host's
 * below /hostfs, is a volume like the rest. If the two are mounts of one filesystem, the destination must
 * name the other mount without going through a link.
 */
static int check_place(const struct rootfs *root, const struct mount_plan *mount,
		       const struct mount_target *target, struct error *err)
{
	const char *path = mount->destination;
	struct statfs fs;
	struct statx own;
	if (path_below(path, "/proc"))
		return 0;
	if (fstatfs(target->fd, &fs) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot examine %s", path);
	if (fs.f_type != PROC_SUPER_MAGIC)
		return 0;
	if (stat_own_proc(root, mount, &own) < 0)
		return errno == ENOENT ? 0 : fail_errno(err, ERROR_SYSTEM, "cannot examine /proc");
	if (own.stx_dev_major != target->st.stx_dev_major || own.stx_dev_minor != target->st.stx_dev_minor)
		return 0;

	struct statx named;
	scoped_fd literal = root_open_literal(root->fd, path, O_PATH);
	if (literal >= 0 && tree_stat(literal, &named) == 0 && tree_same_place(&named, &target->st) &&
	    named.stx_mnt_id != own.stx_mnt_id)
		return 0;
	return refuse_in_proc(path, err);
}

int mount_target_open(const struct rootfs *root, const struct mount_plan *mount, bool folder, int bound,
		      struct mount_target *target, struct error *err)
{
	const char *path = mount->destination;
	if (check_name(mount, bound, err) < 0)
		return -1;

	/* proc and sysfs follow no link: it could lead into a volume that another container rearranges. */
	bool literal = is_new(mount, "proc") || is_new(mount, "sysfs") || strcmp(path, "/proc") == 0;
	int flags = O_PATH | (mount->destination_nofollow ? O_NOFOLLOW : 0);
	target->fd = (literal ? root_open_literal : root_open)(root->fd, path, flags);
	target->existed = target->fd >= 0;
	if (target->fd < 0 && errno == ENOENT) {
		target->fd = root_make_absent(root->fd, path, folder ? S_IFDIR : S_IFREG);
		if (target->fd >= 0 && literal) {
			fd_drop(&target->fd);
			target->fd = root_open_literal(root->fd, path, O_PATH);
		}
	}
	if (target->fd < 0 && errno == ELOOP && literal)
		return fail(err, ERROR_UNSAFE,
			    "%s must be a real folder, but the image has a symbolic link there", path);
	if (target->fd < 0 || tree_stat(target->fd, &target->st) < 0) {
		if (errno == EROFS || errno == EACCES)
			suggest(err, "add it to the image, or to the volume that it is in");
		return fail_errno(err, ERROR_MOUNT_POINT_FAILED, "cannot make the mount point %s", path);
	}

	if (S_ISDIR(target->st.stx_mode) != folder) {
		errno = ENOTDIR;
		return fail_errno(err, ERROR_PATH_UNUSABLE, "cannot mount a %s on the %s %s",
				  folder ? "folder" : "file", folder ? "file" : "folder", path);
	}
	return check_place(root, mount, target, err);
}

void mount_target_close(struct mount_target *target)
{
	fd_drop(&target->fd);
}
