#include "cgroup/fs/wait.h"

#include <fcntl.h>
#include <poll.h>
#include <time.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/text.h"
#include "sys/clock.h"
#include "sys/fd.h"

enum { FIRST_PAUSE_US = 50, LONGEST_PAUSE_US = 20000 };

struct cgroup_wait cgroup_wait_start(int timeout_ms)
{
	return (struct cgroup_wait){ clock_now_ms() + timeout_ms, FIRST_PAUSE_US };
}

int cgroup_wait_left_ms(const struct cgroup_wait *wait)
{
	int64_t left = wait->deadline_ms - clock_now_ms();
	return left > 0 ? (int)left : 0;
}

bool cgroup_wait_pause(struct cgroup_wait *wait)
{
	if (!cgroup_wait_left_ms(wait))
		return false;
	nanosleep(&(struct timespec){ .tv_nsec = wait->pause_us * 1000 }, NULL);
	if (wait->pause_us < LONGEST_PAUSE_US)
		wait->pause_us *= 2;
	return true;
}

int cgroup_wait_event(const char *folder, const char *key, bool value, int timeout_ms)
{
	scoped_fd events = cgroup_file_open(folder, "cgroup.events", O_RDONLY);
	if (events < 0)
		return -1;
	struct cgroup_wait wait = cgroup_wait_start(timeout_ms);
	for (int slice_ms = 1;; slice_ms *= 2) {
		char text[256];
		uint64_t now = 0;
		if (cgroup_file_get_fd(events, text, sizeof(text)) < 0)
			return -1;
		if (cgroup_text_keyed(text, key, &now) && now == value)
			return 1;
		int left = cgroup_wait_left_ms(&wait);
		if (!left)
			return 0;
		/*
		 * The poll has a short timeout, because the kernel delays a notice until 10 ms after the one
		 * before, and never sends it if the cgroup is removed meanwhile.
		 */
		if (fd_wait(events, POLLPRI, slice_ms < left ? slice_ms : left) < 0)
			return -1;
		if (slice_ms > timeout_ms)
			slice_ms = timeout_ms;
	}
}
