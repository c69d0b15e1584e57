#include "supervise/limits.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "container/child/slice.h"
#include "supervise/loop.h"
#include "sys/clock.h"

#define SHORTEST_CPU_WAIT_NS (2 * MILLISECOND_NS)

/* A time too far off to be counted never comes. */
static uint64_t time_after(uint64_t time, uint64_t duration)
{
	return duration < LOOP_NEVER - time ? time + duration : LOOP_NEVER;
}

static uint64_t sooner(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

void limits_begin(struct limits *limits, const struct supervision_plan *plan, const struct workload *workload,
		  bool measures)
{
	/* If the CPU time cannot be read, the first limits_check says so. */
	struct oci_u64 used = { 0 };
	if (measures || plan->cpu_time)
		workload->cpu_time(workload->context, &used, &(struct error){ 0 });
	if (plan->timeout || plan->cpu_time)
		slice_shorten();

	uint64_t now = clock_now_ns();
	*limits = (struct limits){
		.plan = plan,
		.workload = workload,
		.measures = measures,
		.cpu_before = used.value,
		.started = now,
		.next_cpu_check = plan->cpu_time ? now : LOOP_NEVER,
		.notice_ends = LOOP_NEVER,
	};
}

int limits_reach(struct limits *limits, enum limit limit, struct error *err)
{
	if (limits->has_killed)
		return 0;
	limits->has_killed = true;
	limits->reached = limit;
	return limits->workload->kill(limits->workload->context, err);
}

void limits_give_notice(struct limits *limits, uint64_t duration)
{
	limits->notice_ends = sooner(limits->notice_ends, time_after(clock_now_ns(), duration));
}

static int check_cpu(struct limits *limits, uint64_t now, struct error *err)
{
	struct oci_u64 total = { 0 };
	limits->next_cpu_check = LOOP_NEVER;
	if (limits->workload->cpu_time(limits->workload->context, &total, err) < 0)
		return -1;
	if (!total.set)
		return 0;
	uint64_t used = total.value - limits->cpu_before;
	if (used >= limits->plan->cpu_time)
		return limits_reach(limits, LIMIT_CPU, err);

	/* The next check comes when all processors together could have used up the rest. */
	uint64_t wait = (limits->plan->cpu_time - used) / (uint64_t)sysconf(_SC_NPROCESSORS_CONF);
	limits->next_cpu_check = time_after(now, wait < SHORTEST_CPU_WAIT_NS ? SHORTEST_CPU_WAIT_NS : wait);
	return 0;
}

uint64_t limits_time_ends(const struct limits *limits)
{
	uint64_t timeout = limits->plan->timeout;
	return timeout ? time_after(limits->started, timeout) : LOOP_NEVER;
}

int limits_check(struct limits *limits, uint64_t *deadline, struct error *err)
{
	if (limits->has_killed)
		return 0;
	uint64_t now = clock_now_ns();
	uint64_t time_ends = limits_time_ends(limits);
	if (now >= limits->next_cpu_check && check_cpu(limits, now, err) < 0)
		return -1;
	if (now >= time_ends)
		return limits_reach(limits, LIMIT_TIMEOUT, err);
	if (now >= limits->notice_ends)
		return limits_reach(limits, LIMIT_NONE, err);
	if (!limits->has_killed)
		*deadline = sooner(time_ends, sooner(limits->next_cpu_check, limits->notice_ends));
	return 0;
}

struct ending limits_account(const struct limits *limits, int status, const struct rusage *rusage)
{
	struct ending ending = { .wall_time = clock_now_ns() - limits->started };
	struct usage usage = { .status = status };
	limits->workload->usage(limits->workload->context, &usage);
	ending.status = usage.status;

	/* A program that has finished by itself was in time, even if we were already killing it. */
	bool killed = WIFSIGNALED(usage.status) && WTERMSIG(usage.status) == SIGKILL;
	if (killed)
		ending.limit = limits->reached;
	if (!ending.limit && usage.oom_killed && (killed || limits->plan->end_on_oom))
		ending.limit = LIMIT_MEMORY;
	/* Its time went on reading back what did not fit, so more time is not what it needs. */
	if (usage.thrashed && (ending.limit == LIMIT_TIMEOUT || ending.limit == LIMIT_CPU))
		ending.limit = LIMIT_MEMORY;
	if (!limits->measures)
		return ending;

	if (usage.cpu_time.set)
		ending.cpu_time = usage.cpu_time.value - limits->cpu_before;
	else
		ending.cpu_time = clock_cpu_time_ns(rusage);
	ending.peak_memory = usage.peak_memory;
	ending.max_rss = usage.max_rss;
	memcpy(ending.denials, usage.denials, sizeof(ending.denials));
	return ending;
}
