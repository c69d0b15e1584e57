#include "supervise/parent.h"

#include <sys/pidfd.h>

#include "sys/fd.h"

/*
 * An orphan is adopted by init or by a subreaper, and the kernel keeps no note of that. But a process is born
 * in its parent's session, and can leave it only by leading a new one.
 */
static bool is_adopted_by(pid_t parent)
{
	pid_t ours = getsid(0);
	pid_t theirs = getsid(parent);
	return ours != getpid() && theirs >= 0 && theirs != ours;
}

int parent_open(struct error *err)
{
	pid_t parent = getppid();
	if (parent == 0) {
		suggest(err, "start cleat from a process in the same pid namespace, such as a shell");
		return fail(err, ERROR_HOST,
			    "cannot watch cleat's parent, which is in another pid namespace");
	}
	scoped_fd pidfd = pidfd_open(parent, 0);
	if (pidfd < 0 && errno != ESRCH)
		return fail_errno(err, ERROR_SYSTEM, "cannot watch cleat's parent");
	/* If it is still our parent now, the pid had not passed to another process. */
	if (pidfd < 0 || is_adopted_by(parent) || getppid() != parent)
		return fail(err, ERROR_INTERRUPTED, "cleat's parent has ended already");
	return fd_take(&pidfd);
}
