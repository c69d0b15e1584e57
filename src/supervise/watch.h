/* The limits of a foreground container that no cgroup enforces, and the account of how it ended. */
#pragma once

#include <sys/resource.h>

#include "cgroup/stats/stats.h"
#include "config/supervision.h"

/* What create leaves for whoever waits. */
struct watch_target {
	struct supervision_plan plan;
	struct cgroup_record cgroup;
	int outputs[2];           /* pipes that stand in for our standard output and error, or -1 */
	int input, callers_input; /* a pipe that stands in for our standard input, and what that was; or -1 */
	int channel;              /* on which a tiny init reports, or -1 */
};
#define WATCH_TARGET_NONE \
	{ \
		.outputs = { -1, -1 }, .input = -1, .callers_input = -1, .channel = -1 \
	}
void watch_target_close(struct watch_target *target);

enum limit { LIMIT_NONE, LIMIT_TIMEOUT, LIMIT_CPU, LIMIT_MEMORY, LIMIT_OUTPUT };

struct ending {
	enum limit limit;             /* the one that ended it */
	int status;                   /* the program's, as from waitpid */
	uint64_t wall_time, cpu_time; /* in nanoseconds */
	struct oci_u64 peak_memory;
};

/* What the cgroup has counted. */
struct watch_figures {
	struct oci_u64 cpu_time, peak_memory;
	bool oom_killed;
};

struct watch {
	const struct watch_target *target;
	bool measures; /* the ending is to have its figures */
	struct cgroup_oom_watch oom;
	struct watch_figures figures; /* the last that could be read */
	bool holds_init;              /* it stays after its report, until watch_release_init */

	/* In nanoseconds. A moment is counted from started. */
	uint64_t started, cpu_before;
	uint64_t next_cpu_check, oom_checks_until;
	uint64_t grace_until; /* or 0 */
	bool overdue;         /* that has passed */
	enum limit reached;
};

/* Just before the program starts. watch_close releases it. */
int watch_begin(struct watch *watch, const struct watch_target *target, bool measures, struct error *err);
void watch_close(struct watch *watch);

/* Leaves the program a moment to end by itself. Another call does not prolong it. */
void watch_give_notice(struct watch *watch);

/*
 * Sets watch->reached if a limit is, and watch->overdue. Otherwise *wait_ms says when to call again, as for
 * poll. oom_stirred says that poll has reported watch->oom.fd.
 */
int watch_check(struct watch *watch, bool oom_stirred, int *wait_ms, struct error *err);

/*
 * systemd removes a scope as soon as it is empty, figures and all. So call this before ending the container,
 * and when its tiny init has reported. Init then goes.
 */
void watch_release_init(struct watch *watch);

/* Once the container's first process has been reaped, with this status and usage. */
struct ending watch_finish(struct watch *watch, int status, const struct rusage *usage);
