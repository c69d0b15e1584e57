#include "policy/mount_target.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#include "policy/tree.h"
#include "sys/fd.h"
#include "sys/path.h"
#include "sys/root.h"

enum { PROC_ROOT_INODE = 1 };

/* What lxcfs and the like stand in for. Nothing takes a security decision from these. */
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
			return !strstr(path, "/..");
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

/*
 * Programs in the container trust /proc, as we do. The name decides what is allowed; the descriptor,
 * what is hit.
 */
static int check_proc(const struct mount_plan *mount, int bound, int target, struct error *err)
{
	const char *path = mount->destination;
	if (is_replaceable(path))
		return 0;
	if (strcmp(path, "/proc") == 0) {
		if (is_whole_procfs(mount, bound))
			return 0;
		return fail_config(err, "only a proc filesystem may be mounted on /proc");
	}

	struct statfs fs = { 0 };
	if (target >= 0 && fstatfs(target, &fs) < 0)
		return fail_errno(err, "cannot examine %s", path);
	if (!path_below(path, "/proc") && fs.f_type != PROC_SUPER_MAGIC)
		return 0;
	suggest(err, "to hide it, list it in linux.maskedPaths");
	return fail_config(err, "%s is inside /proc, where nothing may be mounted", path);
}

int mount_target_open(int root, const struct mount_plan *mount, bool folder, int bound,
		      struct mount_target *target, struct error *err)
{
	const char *path = mount->destination;
	if (check_proc(mount, bound, -1, err) < 0)
		return -1;

	/* Through a link, proc or sysfs could land in a volume that another container rearranges. */
	bool literal = is_new(mount, "proc") || is_new(mount, "sysfs") || strcmp(path, "/proc") == 0;
	target->fd = (literal ? root_open_literal : root_open)(root, path, O_PATH);
	target->existed = target->fd >= 0;
	if (target->fd < 0 && errno == ENOENT) {
		target->fd = root_make(root, path, folder ? S_IFDIR : S_IFREG);
		if (target->fd >= 0 && literal) {
			fd_drop(&target->fd);
			target->fd = root_open_literal(root, path, O_PATH);
		}
	}
	if (target->fd < 0 && errno == ELOOP && literal)
		return fail_config(err, "%s must be a real folder, but the image has a symbolic link there",
				   path);
	if (target->fd < 0 || tree_stat(target->fd, &target->st) < 0) {
		if (errno == EROFS || errno == EACCES)
			suggest(err, "add it to the image, or to the volume that it is in");
		return fail_errno(err, "cannot make the mount point %s", path);
	}

	if (S_ISDIR(target->st.stx_mode) != folder) {
		errno = ENOTDIR;
		return fail_errno_as(err, ERROR_CONFIG, "cannot mount a %s on the %s %s",
				     folder ? "folder" : "file", folder ? "file" : "folder", path);
	}
	return check_proc(mount, bound, target->fd, err);
}

void mount_target_close(struct mount_target *target)
{
	fd_drop(&target->fd);
}
