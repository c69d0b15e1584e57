/* Waiting for a cgroup to change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct cgroup_wait {
	int64_t deadline_ms;
	long pause_us;
};

struct cgroup_wait cgroup_wait_start(int timeout_ms);
int cgroup_wait_left_ms(const struct cgroup_wait *wait);

/*
 * Sleeps between two looks at something that cannot be polled, a little longer each time. Returns false once
 * the time is up.
 */
bool cgroup_wait_pause(struct cgroup_wait *wait);

/* Returns 1 once key has value in a v2 cgroup's cgroup.events, 0 after timeout_ms, or -1 with errno set. */
int cgroup_wait_event(const char *folder, const char *key, bool value, int timeout_ms);
