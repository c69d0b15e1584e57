#include "config/process/scheduling.h"

#include <linux/sched.h>
#include <sched.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sys/text/number.h"

enum { IOPRIO_WHO_PROCESS = 1, IOPRIO_CLASS_SHIFT = 13, IOPRIO_LEVELS = 8 };

/* The values are written as numbers, as system headers lag behind the kernel. */
const struct name memory_policy_modes[] = {
	{ "MPOL_DEFAULT", 0 },
	{ "MPOL_PREFERRED", 1 },
	{ "MPOL_BIND", 2 },
	{ "MPOL_INTERLEAVE", 3 },
	{ "MPOL_LOCAL", 4 },
	{ "MPOL_PREFERRED_MANY", 5 },
	{ "MPOL_WEIGHTED_INTERLEAVE", 6 },
	{ 0 },
};
const struct name memory_policy_flags[] = {
	{ "MPOL_F_NUMA_BALANCING", 1 << 13 },
	{ "MPOL_F_RELATIVE_NODES", 1 << 14 },
	{ "MPOL_F_STATIC_NODES", 1 << 15 },
	{ 0 },
};

static const struct name scheduler_policies[] = {
	{ "SCHED_OTHER", SCHED_OTHER },
	{ "SCHED_FIFO", SCHED_FIFO },
	{ "SCHED_RR", SCHED_RR },
	{ "SCHED_BATCH", SCHED_BATCH },
	{ "SCHED_ISO", SCHED_ISO },
	{ "SCHED_IDLE", SCHED_IDLE },
	{ "SCHED_DEADLINE", SCHED_DEADLINE },
	{ 0 },
};
static const struct name scheduler_flags[] = {
	{ "SCHED_FLAG_RESET_ON_FORK", SCHED_FLAG_RESET_ON_FORK },
	{ "SCHED_FLAG_RECLAIM", SCHED_FLAG_RECLAIM },
	{ "SCHED_FLAG_DL_OVERRUN", SCHED_FLAG_DL_OVERRUN },
	{ "SCHED_FLAG_KEEP_POLICY", SCHED_FLAG_KEEP_POLICY },
	{ "SCHED_FLAG_KEEP_PARAMS", SCHED_FLAG_KEEP_PARAMS },
	{ "SCHED_FLAG_UTIL_CLAMP_MIN", SCHED_FLAG_UTIL_CLAMP_MIN },
	{ "SCHED_FLAG_UTIL_CLAMP_MAX", SCHED_FLAG_UTIL_CLAMP_MAX },
	{ 0 },
};

static int plan_flags(const struct name *table, const char *field, const struct oci_strings *names,
		      uint64_t *flags, struct error *err)
{
	for_each(name, *names) {
		const struct name *flag =
			names_convert(table, *name, err, "%s.flags[%zu]", field, index_of(name, *names));
		if (!flag)
			return -1;
		*flags |= flag->value;
	}
	return 0;
}

static int plan_mask(struct oci_arena *arena, const char *field, const char *list, size_t bits,
		     unsigned long **mask, struct error *err)
{
	if (!list || !*list)
		return 0;
	*mask = oci_alloc(arena, bits / CHAR_BIT, 1);
	if (number_parse_list(list, *mask, bits))
		return 0;
	return fail_at(err, ERROR_INVALID_VALUE, field,
		       "expected a list such as 0-3,7 of numbers below %zu, not \"%s\"", bits, list);
}

static int plan_scheduler(const struct oci_scheduler *spec, struct scheduler_plan *plan, struct error *err)
{
	if (!spec->set)
		return 0;
	const struct name *policy =
		names_convert(scheduler_policies, spec->policy, err, "process.scheduler.policy");
	if (!policy)
		return -1;
	bool real_time = policy->value == SCHED_FIFO || policy->value == SCHED_RR;
	if (real_time ? spec->priority < 1 || spec->priority > 99 : spec->priority != 0)
		return fail_at(err, ERROR_INVALID_VALUE, "process.scheduler.priority", "%s takes %s, not %d",
			       policy->name, real_time ? "1 to 99" : "0", spec->priority);

	*plan = (struct scheduler_plan){
		.size = sizeof(*plan),
		.policy = (uint32_t)policy->value,
		.nice = spec->nice, /* the kernel takes the nearest value from -20 to 19 */
		.priority = (uint32_t)spec->priority,
		.runtime = spec->runtime,
		.deadline = spec->deadline,
		.period = spec->period,
	};
	return plan_flags(scheduler_flags, "process.scheduler", &spec->flags, &plan->flags, err);
}

static int plan_io_priority(const struct oci_io_priority *spec, struct oci_i32 *plan, struct error *err)
{
	static const struct name classes[] = {
		{ "IOPRIO_CLASS_RT", 1 }, { "IOPRIO_CLASS_BE", 2 }, { "IOPRIO_CLASS_IDLE", 3 }, { 0 }
	};
	if (!spec->set)
		return 0;
	const struct name *class = names_convert(classes, spec->class, err, "process.ioPriority.class");
	if (!class)
		return -1;
	if (spec->priority < 0 || spec->priority >= IOPRIO_LEVELS)
		return fail_at(err, ERROR_INVALID_VALUE, "process.ioPriority.priority",
			       "expected 0 to 7, not %d", spec->priority);
	*plan = (struct oci_i32){ true, (int32_t)(class->value << IOPRIO_CLASS_SHIFT) | spec->priority };
	return 0;
}

static int plan_memory_policy(struct oci_arena *arena, const struct oci_memory_policy *spec,
			      struct scheduling_plan *plan, struct error *err)
{
	if (!spec->set)
		return 0;
	const struct name *mode =
		names_convert(memory_policy_modes, spec->mode, err, "linux.memoryPolicy.mode");
	uint64_t flags = 0;
	if (!mode)
		return -1;
	if (plan_flags(memory_policy_flags, "linux.memoryPolicy", &spec->flags, &flags, err) < 0)
		return -1;
	if (plan_mask(arena, "linux.memoryPolicy.nodes", spec->nodes, MAX_NODES, &plan->memory_nodes, err) <
	    0)
		return -1;

	bool takes_none = strcmp(mode->name, "MPOL_DEFAULT") == 0 || strcmp(mode->name, "MPOL_LOCAL") == 0;
	bool needs_some = !takes_none && strcmp(mode->name, "MPOL_PREFERRED") != 0;
	if (plan->memory_nodes ? takes_none : needs_some)
		return fail_at(err, ERROR_CONFLICT, "linux.memoryPolicy.nodes", "%s %s", mode->name,
			       takes_none ? "takes no nodes" : "needs at least one node");
	plan->memory_mode = (struct oci_i32){ true, (int32_t)(mode->value | flags) };
	return 0;
}

static int plan_personality(const struct oci_personality *spec, struct oci_u32 *plan, struct error *err)
{
	static const struct name domains[] = { { "LINUX", PER_LINUX }, { "LINUX32", PER_LINUX32 }, { 0 } };
	if (!spec->set)
		return 0;
	const struct name *domain = names_convert(domains, spec->domain, err, "linux.personality.domain");
	if (!domain)
		return -1;
	*plan = (struct oci_u32){ true, (uint32_t)domain->value };
	return 0;
}

static int plan_cpus(struct oci_arena *arena, const struct oci_map *annotations, struct scheduling_plan *plan,
		     struct error *err)
{
	const char *text = oci_map_get(annotations, ANNOTATION_CPUS);
	if (!text)
		return 0;
	plan->cpus = oci_alloc(arena, MAX_CPUS / CHAR_BIT, 1);
	plan->inherits_cpus = strcmp(text, CPUS_INHERIT) == 0;
	if (plan->inherits_cpus || number_parse_list(text, plan->cpus, MAX_CPUS))
		return 0;
	suggest(err, "give a list such as 0-3,7, or " CPUS_INHERIT);
	return fail_at(err, ERROR_INVALID_VALUE, CPUS_FIELD, "invalid value \"%s\"", text);
}

int scheduling_plan(struct oci_arena *arena, const struct oci_config *config, bool for_exec,
		    struct scheduling_plan *plan, struct error *err)
{
	const struct oci_process *process = &config->process;
	const struct oci_linux *spec = &config->linux_;
	const struct oci_cpu_affinity *cpus = &process->exec_cpu_affinity;
	*plan = (struct scheduling_plan){ 0 };
	if (plan_mask(arena, "process.execCPUAffinity.initial", cpus->initial, MAX_CPUS, &plan->initial_cpus,
		      err) < 0)
		return -1;
	if (plan_mask(arena, "process.execCPUAffinity.final", cpus->final, MAX_CPUS, &plan->final_cpus, err) <
	    0)
		return -1;
	if (plan_cpus(arena, &config->annotations, plan, err) < 0)
		return -1;
	if (plan_scheduler(&process->scheduler, &plan->scheduler, err) < 0)
		return -1;
	if (plan_io_priority(&process->io_priority, &plan->io_priority, err) < 0)
		return -1;
	if (plan_memory_policy(arena, &spec->memory_policy, plan, err) < 0)
		return -1;
	if (!for_exec)
		plan->initial_cpus = plan->final_cpus = NULL;
	return plan_personality(&spec->personality, &plan->personality, err);
}

static int set_cpus(const unsigned long *mask, const char *which, struct error *err)
{
	if (!mask || syscall(SYS_sched_setaffinity, 0, MAX_CPUS / CHAR_BIT, mask) == 0)
		return 0;
	if (errno == EINVAL)
		suggest(err, "name at least one CPU that is online and in the cpuset");
	return fail_errno_at(err, ERROR_SYSTEM, FIELD("process.execCPUAffinity.%s", which), "cannot set it");
}

int scheduling_set_initial_cpus(const struct scheduling_plan *plan, struct error *err)
{
	if (plan->inherits_cpus && syscall(SYS_sched_getaffinity, 0, MAX_CPUS / CHAR_BIT, plan->cpus) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, CPUS_FIELD, "cannot read the caller's CPU affinity");
	return set_cpus(plan->initial_cpus, "initial", err);
}

bool scheduling_has_priorities(const struct scheduling_plan *plan)
{
	return plan->scheduler.size || plan->io_priority.set;
}

int scheduling_set_priorities(const struct scheduling_plan *plan, pid_t pid, struct error *err)
{
	struct scheduler_plan attributes = plan->scheduler; /* the kernel may write to it */
	if (attributes.size && syscall(SYS_sched_setattr, pid, &attributes, 0) < 0) {
		if (errno == EPERM)
			suggest(err,
				"this takes CAP_SYS_NICE; a real-time policy also takes a budget in the cgroup, and SCHED_DEADLINE every CPU");
		return fail_errno_at(err, ERROR_SYSTEM, "process.scheduler", "cannot set it");
	}
	if (plan->io_priority.set &&
	    syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, pid, plan->io_priority.value) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "process.ioPriority", "cannot set it");
	return 0;
}

/* The kernel silently leaves out the CPUs that it cannot give, so the result is read back. */
static int set_listed_cpus(const unsigned long *mask, struct error *err)
{
	unsigned long given[MAX_CPUS / LONG_BIT] = { 0 };
	if (syscall(SYS_sched_setaffinity, 0, sizeof(given), mask) == 0 &&
	    syscall(SYS_sched_getaffinity, 0, sizeof(given), given) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, CPUS_FIELD, "cannot read the CPU affinity");
	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
		if ((mask[cpu / LONG_BIT] & ~given[cpu / LONG_BIT]) >> cpu % LONG_BIT & 1) {
			suggest(err,
				"name only processors that are online and in your cpuset; they count from 0");
			return fail_at(err, ERROR_HOST, CPUS_FIELD, "processor %zu is not available", cpu);
		}
	return 0;
}

static int set_default_cpus(const struct scheduling_plan *plan, struct error *err)
{
	if (plan->cpus && !plan->inherits_cpus)
		return set_listed_cpus(plan->cpus, err);
	/* This fails if the new cpuset has none of the caller's CPUs, and then all of its own will do. */
	if (plan->cpus && syscall(SYS_sched_setaffinity, 0, MAX_CPUS / CHAR_BIT, plan->cpus) == 0)
		return 0;
	/*
	 * The affinity of cleat's caller would survive the move to a cgroup. So we ask for all CPUs, which
	 * the kernel cuts down to the cpuset.
	 */
	unsigned long all[MAX_CPUS / LONG_BIT];
	memset(all, UCHAR_MAX, sizeof(all));
	if (syscall(SYS_sched_setaffinity, 0, sizeof(all), all) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot reset the CPU affinity");
	return 0;
}

int scheduling_apply(const struct scheduling_plan *plan, struct error *err)
{
	if (!plan->initial_cpus && !plan->final_cpus && set_default_cpus(plan, err) < 0)
		return -1;
	if (set_cpus(plan->final_cpus, "final", err) < 0)
		return -1;

	if (plan->memory_mode.set && syscall(SYS_set_mempolicy, plan->memory_mode.value, plan->memory_nodes,
					     plan->memory_nodes ? MAX_NODES + 1UL : 0UL) < 0) {
		if (errno == EINVAL)
			suggest(err,
				"check that the nodes exist, and that the kernel has this mode with these flags");
		return fail_errno_at(err, ERROR_SYSTEM, "linux.memoryPolicy", "cannot set it");
	}
	if (plan->personality.set && personality(plan->personality.value) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "linux.personality", "cannot set it");
	return 0;
}
