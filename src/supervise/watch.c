#include "supervise/watch.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "cgroup/fs/dir.h"
#include "cgroup/stats/usage.h"
#include "container/child/slice.h"
#include "container/launch/channel.h"
#include "sys/clock.h"
#include "sys/fd.h"

enum {
	MICROSECOND = 1000,
	MILLISECOND = 1000 * MICROSECOND,
	SECOND = 1000 * MILLISECOND,
	SHORTEST_WAIT = 2 * MILLISECOND,
	GRACE = 2 * SECOND,
	LONGEST_WAIT = SECOND, /* poll may oversleep by a thousandth of its timeout */
};

void watch_target_close(struct watch_target *target)
{
	if (target->callers_input >= 0)
		dup2(target->callers_input, STDIN_FILENO);
	fd_drop(&target->callers_input);
	fd_drop(&target->input);
	fd_drop(&target->outputs[0]);
	fd_drop(&target->outputs[1]);
	fd_drop(&target->channel);
}

int watch_begin(struct watch *watch, const struct watch_target *target, bool measures, struct error *err)
{
	*watch = (struct watch){ .target = target, .measures = measures, .oom.fd = -1 };
	if (target->plan.end_on_oom && cgroup_oom_watch_open(&target->cgroup, &watch->oom, err) < 0)
		return -1;
	if (measures || target->plan.cpu_time)
		watch->cpu_before = cgroup_cpu_time(&target->cgroup).value;
	watch->holds_init = target->channel >= 0 && target->cgroup.unit;
	if (target->channel >= 0 && !watch->holds_init && shutdown(target->channel, SHUT_WR) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot tell the tiny init not to wait");
	if (target->plan.timeout || target->plan.cpu_time)
		slice_shorten();
	watch->started = clock_now_ns();
	return 0;
}

void watch_close(struct watch *watch)
{
	cgroup_oom_watch_close(&watch->oom);
}

void watch_give_notice(struct watch *watch)
{
	if (!watch->grace_until)
		watch->grace_until = clock_now_ns() - watch->started + GRACE;
}

static int check_cpu(struct watch *watch, uint64_t now, struct error *err)
{
	struct oci_u64 total = cgroup_cpu_time(&watch->target->cgroup);
	if (!total.set && cgroup_gone()) { /* and so is the container */
		watch->next_cpu_check = UINT64_MAX;
		return 0;
	}
	if (!total.set)
		return fail_errno(err, ERROR_SYSTEM, "cannot read the CPU time of the container's cgroup");
	uint64_t used = total.value - watch->cpu_before;
	uint64_t limit = watch->target->plan.cpu_time;
	if (used >= limit) {
		watch->reached = LIMIT_CPU;
		return 0;
	}
	/* The soonest that all processors together could use up the rest. */
	uint64_t wait = (limit - used) / (uint64_t)sysconf(_SC_NPROCESSORS_CONF);
	watch->next_cpu_check = now + (wait < SHORTEST_WAIT ? SHORTEST_WAIT : wait);
	return 0;
}

/* On v1 the notice precedes the kill, and also comes when a parent runs out and another is the victim. */
static int check_memory(struct watch *watch, bool stirred, uint64_t now, struct error *err)
{
	int noticed = stirred ? cgroup_oom_watch_read(&watch->oom, err) : 0;
	if (noticed > 0)
		watch->oom_checks_until = now + SECOND;
	if (now < watch->oom_checks_until && cgroup_oom_kills(&watch->target->cgroup))
		watch->reached = LIMIT_MEMORY;
	return noticed < 0 ? -1 : 0;
}

static uint64_t sooner(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

int watch_check(struct watch *watch, bool oom_stirred, int *wait_ms, struct error *err)
{
	const struct supervision_plan *plan = &watch->target->plan;
	uint64_t now = clock_now_ns() - watch->started;
	*wait_ms = -1;
	watch->overdue = watch->grace_until && now >= watch->grace_until;
	if (plan->timeout && now >= plan->timeout)
		watch->reached = LIMIT_TIMEOUT;
	if ((plan->cpu_time && now >= watch->next_cpu_check && check_cpu(watch, now, err) < 0) ||
	    check_memory(watch, oom_stirred, now, err) < 0)
		return -1;

	uint64_t next = plan->timeout ? plan->timeout : UINT64_MAX;
	if (plan->cpu_time)
		next = sooner(next, watch->next_cpu_check);
	if (now < watch->oom_checks_until)
		next = sooner(next, now + SHORTEST_WAIT);
	if (watch->grace_until)
		next = sooner(next, watch->grace_until);
	if (!watch->reached && !watch->overdue && next != UINT64_MAX)
		*wait_ms = (int)((sooner(next - now, LONGEST_WAIT) + MILLISECOND - 1) / MILLISECOND);
	return 0;
}

static void read_figures(struct watch *watch)
{
	const struct cgroup_record *cgroup = &watch->target->cgroup;
	struct watch_figures *figures = &watch->figures;
	if (watch->measures || watch->target->plan.end_on_oom)
		figures->oom_killed |= cgroup_oom_kills(cgroup) > 0;
	if (!watch->measures)
		return;
	struct oci_u64 time = cgroup_cpu_time(cgroup);
	struct oci_u64 peak = cgroup_peak_memory(cgroup);
	if (time.set)
		figures->cpu_time = time;
	if (peak.set)
		figures->peak_memory = peak;
}

void watch_release_init(struct watch *watch)
{
	if (watch->target->cgroup.unit)
		read_figures(watch);
	if (watch->holds_init)
		shutdown(watch->target->channel, SHUT_WR);
	watch->holds_init = false;
}

/* An init that has said nothing was killed, and the program with it. */
static int program_status(int channel, int first_status)
{
	scoped_message last = { 0 };
	if (channel >= 0 && fd_wait(channel, POLLIN, 0) > 0 &&
	    channel_receive(channel, false, &last, &(struct error){ 0 }) == 0 && last.type == MESSAGE_ENDED)
		return last.value;
	return first_status;
}

static uint64_t nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

struct ending watch_finish(struct watch *watch, int status, const struct rusage *usage)
{
	const struct watch_target *target = watch->target;
	struct ending ending = {
		.status = program_status(target->channel, status),
		.wall_time = clock_now_ns() - watch->started,
	};

	/* A program that has finished by itself was in time. */
	bool killed = WIFSIGNALED(ending.status) && WTERMSIG(ending.status) == SIGKILL;
	if (killed)
		ending.limit = watch->reached;
	read_figures(watch);
	if (!ending.limit && (target->plan.end_on_oom || killed) && watch->figures.oom_killed)
		ending.limit = LIMIT_MEMORY;
	if (!watch->measures)
		return ending;

	struct oci_u64 total = watch->figures.cpu_time;
	ending.cpu_time = total.set ? total.value - watch->cpu_before
				    : nanoseconds(usage->ru_utime) + nanoseconds(usage->ru_stime);
	ending.peak_memory = watch->figures.peak_memory;
	return ending;
}
