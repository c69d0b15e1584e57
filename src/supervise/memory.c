#include "supervise/memory.h"

#include "cgroup/fs/dir.h"
#include "cgroup/stats/usage.h"
#include "sys/clock.h"

#define OOM_CHECKS_NS SECOND_NS
#define OOM_CHECK_INTERVAL_NS (2 * MILLISECOND_NS)
#define SOCKET_CHECK_INTERVAL_NS (20 * MILLISECOND_NS)
#define THRASH_CHECK_INTERVAL_NS (100 * MILLISECOND_NS)

static bool is_over(const struct memory_watch *watch)
{
	const struct job *job = watch->job;
	return (job->ended && !job->request.may_leave_processes) || job->limits.has_killed;
}

/*
 * A notice does not prove that one of our processes was killed. On cgroup v1 it comes before the kill, and
 * also when a parent cgroup runs out and the victim is elsewhere. So the count of kills is checked for a
 * while.
 */
static int await_oom(void *context, struct loop_wait *wait, struct error *err)
{
	struct memory_watch *watch = context;
	if (is_over(watch))
		return 0;
	uint64_t now = clock_now_ns();
	if (now < watch->oom_checks_end) {
		if (cgroup_oom_kills(watch->cgroup))
			return limits_reach(&watch->job->limits, LIMIT_MEMORY, err);
		wait->deadline = now + OOM_CHECK_INTERVAL_NS;
	}
	wait->fd = watch->oom.fd;
	wait->events = watch->oom.events;
	return 0;
}

static int take_oom_notice(void *context, short revents, struct error *err)
{
	(void)revents;
	struct memory_watch *watch = context;
	if (is_over(watch))
		return 0;
	int noticed = cgroup_oom_watch_read(&watch->oom, err);
	if (noticed > 0)
		watch->oom_checks_end = clock_now_ns() + OOM_CHECKS_NS;
	return noticed < 0 ? -1 : 0;
}

/* On cgroup v1 the kernel never adds the network's buffers to the other memory, so we have to. */
static int check_sockets(void *context, struct loop_wait *wait, struct error *err)
{
	struct memory_watch *watch = context;
	if (is_over(watch))
		return 0;
	if (clock_now_ns() >= watch->next_socket_check) {
		if (cgroup_sockets_exceed_memory(watch->cgroup))
			return limits_reach(&watch->job->limits, LIMIT_MEMORY, err);
		watch->next_socket_check = clock_now_ns() + SOCKET_CHECK_INTERVAL_NS;
	}
	wait->deadline = watch->next_socket_check;
	return 0;
}

static int check_thrashing(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	struct memory_watch *watch = context;
	if (is_over(watch) || watch->job->ended)
		return 0;
	if (clock_now_ns() >= watch->next_thrash_check) {
		cgroup_paging_update(watch->cgroup, &watch->paging);
		watch->next_thrash_check = clock_now_ns() + THRASH_CHECK_INTERVAL_NS;
	}
	wait->deadline = watch->next_thrash_check;
	return 0;
}

int memory_watch_open(struct memory_watch *watch, struct loop *loop, const struct cgroup_record *cgroup,
		      struct job *job, struct error *err)
{
	*watch = (struct memory_watch){
		.cgroup = cgroup,
		.job = job,
		.oom_source = { await_oom, take_oom_notice, watch },
		.socket_source = { .prepare = check_sockets, .context = watch },
		.thrash_source = { .prepare = check_thrashing, .context = watch },
		.oom = { .fd = -1 },
		.next_thrash_check = clock_now_ns() + THRASH_CHECK_INTERVAL_NS,
	};
	if (cgroup_oom_watch_open(cgroup, &watch->oom, err) < 0)
		return -1;
	loop_add(loop, &watch->oom_source);
	loop_add(loop, &watch->thrash_source);
	if (cgroup_dir_v1(&cgroup->dirs, "memory"))
		loop_add(loop, &watch->socket_source);
	return 0;
}

void memory_watch_close(struct memory_watch *watch, struct loop *loop)
{
	if (!watch->cgroup)
		return;
	loop_remove(loop, &watch->oom_source);
	loop_remove(loop, &watch->socket_source);
	loop_remove(loop, &watch->thrash_source);
	cgroup_oom_watch_close(&watch->oom);
}
