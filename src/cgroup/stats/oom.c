/* Counts a container's out-of-memory kills, and watches for new ones. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/text.h"
#include "cgroup/stats/stats.h"
#include "sys/fd.h"

static int open_counters(const struct cgroup_dir *dir)
{
	return cgroup_file_open(dir->path, cgroup_dir_is_v2(dir) ? "memory.events" : "memory.oom_control",
				O_RDONLY);
}

static int read_kills(int counters, uint64_t *kills)
{
	char text[512];
	if (cgroup_file_get_fd(counters, text, sizeof(text)) < 0)
		return -1;
	cgroup_text_keyed(text, "oom_kill", kills);
	return 0;
}

static int fail_count(const struct cgroup_dir *dir, struct error *err)
{
	return fail_errno(err, ERROR_SYSTEM, "cannot read the OOM count of %s", dir->path);
}

uint64_t cgroup_oom_kills(const struct cgroup_record *record)
{
	const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, "memory");
	scoped_fd counters = dir ? open_counters(dir) : -1;
	uint64_t kills = 0;
	return counters < 0 || read_kills(counters, &kills) < 0 ? 0 : kills;
}

int cgroup_oom_watch_open(const struct cgroup_record *record, struct cgroup_oom_watch *watch,
			  struct error *err)
{
	const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, "memory");
	*watch = (struct cgroup_oom_watch){ .fd = -1, .dir = dir };
	if (!dir)
		return 0;
	scoped_fd counters = open_counters(dir);
	if (counters < 0 || read_kills(counters, &watch->kills) < 0)
		return cgroup_gone() ? 0 : fail_count(dir, err);
	if (cgroup_dir_is_v2(dir)) {
		watch->fd = fd_take(&counters);
		watch->events = POLLPRI;
		return 0;
	}

	scoped_fd notice = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	char request[32];
	snprintf(request, sizeof(request), "%d %d", notice, counters);
	if (notice < 0 || cgroup_file_set(dir->path, "cgroup.event_control", request) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot watch %s for OOM", dir->path);
	watch->fd = fd_take(&notice);
	watch->events = POLLIN;
	return 0;
}

static int read_v1(struct cgroup_oom_watch *watch, struct error *err)
{
	eventfd_t notices = 0;
	if (eventfd_read(watch->fd, &notices) < 0) {
		if (errno == EAGAIN)
			return 0;
		return fail_errno(err, ERROR_SYSTEM, "cannot read the OOM notices of %s", watch->dir->path);
	}
	scoped_fd counters = open_counters(watch->dir);
	if (counters >= 0)
		return 1;
	/* The cgroup is gone. Its removal accounts for one of the notices. */
	cgroup_oom_watch_close(watch);
	return notices > 1;
}

int cgroup_oom_watch_read(struct cgroup_oom_watch *watch, struct error *err)
{
	if (watch->fd < 0)
		return 0;
	if (!cgroup_dir_is_v2(watch->dir))
		return read_v1(watch, err);

	uint64_t before = watch->kills;
	if (read_kills(watch->fd, &watch->kills) == 0)
		return watch->kills > before;
	if (!cgroup_gone())
		return fail_count(watch->dir, err);
	cgroup_oom_watch_close(watch);
	return 0;
}

void cgroup_oom_watch_close(struct cgroup_oom_watch *watch)
{
	fd_drop(&watch->fd);
}
