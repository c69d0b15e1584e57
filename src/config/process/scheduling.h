/* How the kernel runs the process: scheduler, I/O priority, CPU affinity, memory policy and personality. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "libocispec/config.h"
#include "sys/text/names.h"

/* The processors to start on: a list, or CPUS_INHERIT for those of cleat's caller. */
#define ANNOTATION_CPUS "run.cleat.cpus"
#define CPUS_INHERIT "inherit"
#define CPUS_FIELD "annotations[\"" ANNOTATION_CPUS "\"]"

enum { MAX_CPUS = 8192, MAX_NODES = 1024 };

extern const struct name memory_policy_modes[], memory_policy_flags[];

/* The kernel's struct sched_attr, first version. */
struct scheduler_plan {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime, deadline, period;
};

struct scheduling_plan {
	struct scheduler_plan scheduler; /* a size of 0 leaves the scheduler as it is */
	struct oci_i32 io_priority;
	unsigned long *initial_cpus, *final_cpus; /* MAX_CPUS bits each, or null */
	unsigned long *cpus;                      /* the same, from ANNOTATION_CPUS */
	bool inherits_cpus; /* cpus is empty until scheduling_set_initial_cpus fills it */
	struct oci_i32 memory_mode;
	unsigned long *memory_nodes; /* MAX_NODES bits, or null */
	struct oci_u32 personality;
};

/* Pure, in the runtime. process.execCPUAffinity is always checked, but planned only if for_exec is set. */
int scheduling_plan(struct oci_arena *arena, const struct oci_config *config, bool for_exec,
		    struct scheduling_plan *plan, struct error *err);

/* In the runtime, before the clone, so that the child inherits the affinity. It notes the caller's too. */
int scheduling_set_initial_cpus(const struct scheduling_plan *plan, struct error *err);

/*
 * The scheduler and the I/O priority. Set them only once pid is in its cgroup, which holds the budget for
 * real-time tasks. The runtime sets them for the child, or the child sets its own with a pid of 0.
 */
bool scheduling_has_priorities(const struct scheduling_plan *plan);
int scheduling_set_priorities(const struct scheduling_plan *plan, pid_t pid, struct error *err);

/*
 * In the child, once it is in its cgroup and before it has a seccomp filter. Sets the memory policy, the
 * personality and the final CPU affinity. The last undoes task_move_off_our_cpu.
 */
int scheduling_apply(const struct scheduling_plan *plan, struct error *err);
