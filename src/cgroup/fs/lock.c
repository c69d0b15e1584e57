#include "cgroup/fs/lock.h"

#include <fcntl.h>

#include "cgroup/fs/dir.h"
#include "sys/fd.h"

int cgroup_fail_in_use(const struct cgroup_dir *dir, struct error *err)
{
	suggest(err, "give each container a linux.cgroupsPath of its own");
	return fail(err, ERROR_CGROUP_IN_USE, "the container's cgroup is not empty: %s has processes",
		    dir->path);
}

/*
 * Tries to take the lock. Returns 1 if another create has it, 0 if none has, or -1. Only a write lock counts,
 * as only someone who may move processes into the cgroup can hold one. Any user can hold a read lock, so that
 * must not keep a container from starting.
 */
static int lock_or_find_rival(int fd)
{
	for (;;) {
		struct flock lock = { .l_type = F_WRLCK };
		if (fcntl(fd, F_OFD_SETLK, &lock) == 0)
			return 0;
		if (errno != EAGAIN || fcntl(fd, F_OFD_GETLK, &lock) < 0)
			return -1;
		if (lock.l_type != F_UNLCK) /* Otherwise its holder let go between the two calls. */
			return lock.l_type == F_WRLCK;
	}
}

int cgroup_lock(const struct cgroup_dir *dir, struct error *err)
{
	scoped_fd fd = cgroup_file_open(dir->path, cgroup_dir_is_v2(dir) ? "cgroup.procs" : "tasks", O_RDWR);
	if (fd < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open cgroup %s", dir->path);
	int rival = lock_or_find_rival(fd);
	if (rival < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot lock cgroup %s", dir->path);

	/*
	 * Another create may also have locked the cgroup, filled it and let go since cgroup_claim looked. In
	 * a threaded cgroup the read fails with EOPNOTSUPP.
	 */
	char first = 0;
	ssize_t listed = read(fd, &first, 1);
	if (listed < 0 && errno != EOPNOTSUPP)
		return fail_errno(err, ERROR_SYSTEM, "cannot list the processes of cgroup %s", dir->path);
	return rival || listed > 0 ? cgroup_fail_in_use(dir, err) : fd_take(&fd);
}
