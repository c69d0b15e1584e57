#include "container/state/hold.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "sys/fd.h"

enum { PLAIN_MODE = 0600, MARKED_MODE = PLAIN_MODE | S_ISVTX };

static int open_marked_file(const struct container *container)
{
	return openat(container->dir, STORED_CONFIG, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
}

/* A mark on another user's file does not count, as that user's record could name any cgroup to thaw. */
static bool is_marked(const struct container *container)
{
	struct stat st;
	return fstatat(container->dir, STORED_CONFIG, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	       st.st_mode & S_ISVTX && st.st_uid == container->rt->host.uid;
}

/*
 * Thaws a marked container and clears the mark, unless a hold is under way. how is LOCK_NB to return true in
 * that case, or 0 to wait for the hold to end.
 */
static bool clear_mark(const struct container *container, int how)
{
	const struct record *record = &container->record;
	if (!is_marked(container) || record_is_from_earlier_boot(record, &container->rt->host))
		return false;
	scoped_fd fd = open_marked_file(container);
	if (fd < 0)
		return false;
	if (TEMP_FAILURE_RETRY(flock(fd, LOCK_EX | how)) < 0)
		return true;

	/*
	 * The mark is read again, because another command may have cleared it before we got the lock, and a
	 * real pause may have followed.
	 */
	struct error ignored = { 0 };
	int frozen = is_marked(container) ? cgroup_is_frozen(&record->cgroup, &ignored) : -1;
	if (frozen > 0)
		cgroup_freeze(&record->cgroup, false, &ignored);
	if (frozen >= 0)
		fchmod(fd, PLAIN_MODE);
	return false;
}

void hold_recover(const struct container *container)
{
	clear_mark(container, LOCK_NB);
}

void hold_await(const struct container *container)
{
	clear_mark(container, 0);
}

int hold_is_paused(const struct container *container, struct error *err)
{
	/*
	 * The freezer is read before the mark. A hold sets its mark before it freezes, so if a hold is why
	 * the container is frozen, the mark is there by now.
	 */
	int frozen = cgroup_is_frozen(&container->record.cgroup, err);
	if (frozen <= 0)
		return frozen;
	return clear_mark(container, LOCK_NB) ? 0 : cgroup_is_frozen(&container->record.cgroup, err);
}

int hold_begin(const struct container *container)
{
	hold_recover(container);
	scoped_fd fd = open_marked_file(container);
	if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_SH)) < 0)
		return -1;
	/* A paused container gets no mark, as it is to stay frozen. */
	if (cgroup_is_frozen(&container->record.cgroup, &(struct error){ 0 }) == 0)
		fchmod(fd, MARKED_MODE);
	return fd_take(&fd);
}

void hold_end(const struct container *container, int hold)
{
	fd_drop(&hold);
	hold_recover(container);
}

int hold_and_signal(const struct container *container, int signal, struct error *err)
{
	int hold = hold_begin(container);
	int result = cgroup_kill(container->rt->arena, &container->record.cgroup, signal, err);
	hold_end(container, hold);
	return result;
}
