/* The limits of a command that the kernel does not enforce, and the account of how the command has ended. */
#pragma once

#include <sys/resource.h>

#include "config/supervision.h"
#include "supervise/ending.h"

/* What a command has used in all. A figure that cannot be known is left unset. */
struct usage {
	int status;                 /* the program's, as from waitpid */
	bool oom_killed;            /* one of its processes was killed for want of memory */
	bool thrashed;              /* at the end it had no memory left for its own code and files */
	struct oci_u64 cpu_time;    /* as from workload.cpu_time */
	struct oci_u64 peak_memory; /* in bytes */
	struct oci_u64 max_rss;     /* in bytes, of the largest process */
	uint64_t denials[DENIAL_COUNT];
};

/*
 * How a command's processes are reached and measured. Whoever has started the command supplies the functions,
 * so that the supervisor need not know whether it runs in a cgroup or behind some other wall.
 */
struct workload {
	/* Passes a signal on to the program. */
	void (*signal)(void *context, int number);
	/* Ends every process of the command. It is called at most once. */
	int (*kill)(void *context, struct error *err);
	/* Gives the nanoseconds used since any fixed moment. *total is unset if the command is gone. */
	int (*cpu_time)(void *context, struct oci_u64 *total, struct error *err);
	/* Called once, at the end. usage->status is that of the reaped process, and may be corrected. */
	void (*usage)(void *context, struct usage *usage);
	void *context;
};

struct limits {
	const struct supervision_plan *plan;
	const struct workload *workload;
	bool measures;       /* the ending is to have the CPU time and the peak of memory */
	uint64_t cpu_before; /* what the set-up has used, which is not charged to the program */
	enum limit reached;
	bool has_killed;

	/* These are times by clock_now_ns, or LOOP_NEVER. */
	uint64_t started, next_cpu_check, notice_ends;
};

/* Starts the clocks, so call it just before the program starts. plan and workload must outlive limits. */
void limits_begin(struct limits *limits, const struct supervision_plan *plan, const struct workload *workload,
		  bool measures);

/* Kills the command if its time is up. Otherwise it sets *deadline to when it has to be called again. */
int limits_check(struct limits *limits, uint64_t *deadline, struct error *err);

/* Kills the command for a limit that the caller has seen it reach, unless it has been killed already. */
int limits_reach(struct limits *limits, enum limit limit, struct error *err);

/* Leaves the program this long to end by itself, before limits_check kills it. The earliest end counts. */
void limits_give_notice(struct limits *limits, uint64_t duration);

/* When the time-out comes, by clock_now_ns; or LOOP_NEVER. */
uint64_t limits_time_ends(const struct limits *limits);

/* Call it once the command's first process has been reaped, with what wait4 has returned. */
struct ending limits_account(const struct limits *limits, int status, const struct rusage *rusage);
