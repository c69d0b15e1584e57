#include "container/state/keeper_lock.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>

#include "cgroup/fs/wait.h"
#include "sys/fd.h"

int keeper_lock_take(int dir, struct error *err)
{
	/* Another command may be testing the lock just now, so this has to wait for it. */
	scoped_fd lock = openat(dir, KEEPER_LOCK, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (lock < 0 || flock(lock, LOCK_EX) < 0)
		return fail_errno(err, ERROR_STATE_FOLDER,
				  "cannot make the keeper's lock in the state folder");
	return fd_take(&lock);
}

int keeper_lock_open(int dir, const char *folder)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s/" KEEPER_LOCK, folder);
	return openat(dir, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

bool keeper_lock_is_free(int lock, int patience_ms)
{
	struct cgroup_wait wait = cgroup_wait_start(patience_ms);
	while (lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) < 0)
		if (!patience_ms || !cgroup_wait_pause(&wait))
			return false;
	return true;
}
