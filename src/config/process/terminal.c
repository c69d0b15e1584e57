#include "config/process/terminal.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "sys/fd.h"
#include "sys/root.h"

int terminal_plan(const struct oci_process *spec, struct terminal_plan *plan, struct error *err)
{
	*plan = (struct terminal_plan){ .enabled = spec->terminal };
	if (!spec->terminal)
		return 0;
	if (spec->console_size.height > USHRT_MAX || spec->console_size.width > USHRT_MAX)
		return fail_at(err, ERROR_INVALID_VALUE, "process.consoleSize",
			       "height and width go up to %d", USHRT_MAX);
	if (!spec->console_size.height || !spec->console_size.width) /* one dimension alone is ignored */
		return 0;
	plan->size.ws_row = (unsigned short)spec->console_size.height;
	plan->size.ws_col = (unsigned short)spec->console_size.width;
	return 0;
}

static bool is_device(int fd, dev_t number)
{
	struct stat st;
	return fd >= 0 && fstat(fd, &st) == 0 && S_ISCHR(st.st_mode) && st.st_rdev == number;
}

static int open_device(int root, const char *path, dev_t number)
{
	/*
	 * The node is checked before it is opened, as opening some other device could have effects. It is
	 * checked again afterwards, in case it was swapped.
	 */
	scoped_fd probe = root_open(root, path, O_PATH);
	scoped_fd fd = is_device(probe, number) ? root_open(root, path, O_RDWR | O_NONBLOCK | O_NOCTTY) : -1;
	return is_device(fd, number) && fcntl(fd, F_SETFL, 0) == 0 ? fd_take(&fd) : -1;
}

static int open_master(int root, struct error *err)
{
	/* The folder is checked first, as opening some other device could have effects. */
	struct statfs fs;
	scoped_fd pts = root_open(root, "/dev/pts", O_PATH | O_DIRECTORY);
	if (pts < 0 || fstatfs(pts, &fs) < 0 || fs.f_type != DEVPTS_SUPER_MAGIC) {
		suggest(err, "add a mount of type devpts there");
		return fail_at(err, ERROR_CONFLICT, "process.terminal",
			       "the container has no devpts on /dev/pts");
	}
	scoped_fd master = root_open_unmounted(pts, "ptmx", O_RDWR | O_NOCTTY);
	/* A host's devpts often has ptmxmode=000, but /dev/ptmx opens the devpts that is beside it. */
	if (master < 0 && errno == EACCES) {
		master = open_device(root, "/dev/ptmx", makedev(5, 2));
		errno = EACCES; /* if that failed too, the first failure is reported */
	}
	if (master < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "process.terminal", "cannot open /dev/pts/ptmx");
	if (!is_device(master, makedev(5, 2)))
		return fail_at(err, ERROR_UNSAFE, "process.terminal",
			       "/dev/pts/ptmx is not the terminal multiplexer");
	return fd_take(&master);
}

static int set_up_peer(const struct terminal_plan *plan, int peer, uid_t owner)
{
	if (ioctl(peer, TIOCSWINSZ, &plan->size) < 0)
		return -1;
	/*
	 * The host's devpts may be read-only, or beyond a user namespace's rights. The descriptor still
	 * works.
	 */
	if (fchown(peer, owner, (gid_t)-1) < 0 && errno != EPERM && errno != EROFS)
		return -1;
	return 0;
}

int terminal_open(const struct terminal_plan *plan, int root, uid_t owner, struct error *err)
{
	scoped_fd master = open_master(root, err);
	if (master < 0)
		return -1;

	/* The peer is opened from the master, as its name in /dev/pts could have anything mounted on it. */
	scoped_fd peer =
		unlockpt(master) < 0 ? -1 : ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (peer < 0 || set_up_peer(plan, peer, owner) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "process.terminal", "cannot set up the terminal");
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (dup2(peer, fd) < 0)
			return fail_errno_at(err, ERROR_SYSTEM, "process.terminal",
					     "cannot make it descriptor %d", fd);
	return fd_take(&master);
}

int terminal_take_control(void)
{
	return ioctl(STDIN_FILENO, TIOCSCTTY, 0);
}

int terminal_replace_null(int root, struct error *err)
{
	scoped_fd null = -1;
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		struct stat st;
		if (fstat(fd, &st) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot examine descriptor %d", fd);
		/* If the node's owner is not our root, we are in a user namespace that cannot change it. */
		if (!S_ISCHR(st.st_mode) || st.st_rdev != makedev(1, 3) || st.st_uid != 0)
			continue;
		if (null < 0)
			null = open_device(root, "/dev/null", makedev(1, 3));
		if (null < 0) {
			suggest(err, "mount a tmpfs on /dev, or give descriptor %d a pipe", fd);
			return fail(err, ERROR_UNSAFE,
				    "the container's /dev/null is not a usable null device");
		}
		if (dup2(null, fd) < 0)
			return fail_errno(err, ERROR_SYSTEM,
					  "cannot make the container's /dev/null descriptor %d", fd);
	}
	return 0;
}

static bool is_anonymous_pipe(int fd)
{
	struct statfs fs;
	return fstatfs(fd, &fs) == 0 && fs.f_type == PIPEFS_MAGIC;
}

int terminal_give_pipes(const int streams[static 3], uid_t owner, struct error *err)
{
	for (size_t i = 0; i < 3; i++) {
		int fd = streams[i];
		struct stat st;
		if (fstat(fd, &st) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot examine descriptor %d", fd);
		/* A rootless caller may give nothing away. The descriptor itself works all the same. */
		if (S_ISFIFO(st.st_mode) && st.st_uid != owner && is_anonymous_pipe(fd) &&
		    fchown(fd, owner, (gid_t)-1) < 0 && errno != EPERM && errno != EINVAL && errno != EROFS)
			return fail_errno(err, ERROR_SYSTEM,
					  "cannot give descriptor %d to the container's user", fd);
	}
	return 0;
}
