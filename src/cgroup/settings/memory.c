/* Engines send 0 for a size that they leave alone, so 0 counts as not set. */
#include "cgroup/settings/memory.h"

#include <inttypes.h>

#include "sys/text/names.h"

/* The specification allows up to 100, but the kernel accepts up to 200. */
enum { MOST_SWAPPINESS = 200 };

static int check_sizes(const struct oci_memory *memory, struct error *err)
{
	const struct {
		const char *name;
		int64_t bytes;
	} sizes[] = {
		{ "limit", memory->limit.value },
		{ "reservation", memory->reservation.value },
		{ "swap", memory->swap.value },
		{ "kernel", memory->kernel.value },
		{ "kernelTCP", memory->kernel_tcp.value },
	};
	for (size_t i = 0; i < COUNT(sizes); i++)
		if (sizes[i].bytes < -1)
			return fail_at(err, ERROR_INVALID_VALUE, FIELD(RESOURCES "memory.%s", sizes[i].name),
				       "expected bytes, or -1 for no limit");
	return 0;
}

static int check_against_usage(const struct cgroup_limits *limits, const struct oci_memory *memory,
			       struct error *err)
{
	int64_t limit = memory->limit.value;
	uint64_t usage = limits->current.memory_usage;
	if (!memory->check_before_update.value || limit <= 0 || (uint64_t)limit >= usage)
		return 0;
	return fail_at(err, ERROR_BELOW_USAGE, RESOURCES "memory.limit",
		       "%" PRId64 " is below the current usage of %" PRIu64 " bytes", limit, usage);
}

/* The field is memory plus swap, as on v1; v2 wants swap alone. */
static int convert_swap(struct cgroup_limits *limits, const struct oci_memory *memory, bool v2,
			struct error *err)
{
	int64_t total = memory->swap.value;
	/* Lifting the memory limit lifts the total too, or the old total would go on limiting the memory. */
	if (total == 0 && memory->limit.value == -1)
		total = -1;
	if (total == 0)
		return 0;

	uint64_t limit = memory->limit.value ? (uint64_t)memory->limit.value : limits->current.memory_limit;
	/* With unlimited memory, the field limits swap alone on v2, as in other runtimes. */
	if (v2 && memory->limit.value == -1)
		limit = 0;
	if (total > 0 && (uint64_t)total < limit) {
		suggest(err, "swap counts memory plus swap: set memory.limit, and swap to at least as much");
		if (limit == UINT64_MAX)
			return fail_at(err, ERROR_CONFLICT, RESOURCES "memory.swap", "needs a memory limit");
		return fail_at(err, ERROR_CONFLICT, RESOURCES "memory.swap",
			       "%" PRId64 " is below the memory limit of %" PRIu64, total, limit);
	}

	struct cgroup_setting *setting = cgroup_limits_add_max(
		limits, "memory.swap", v2 ? "memory.swap.max" : "memory.memsw.limit_in_bytes",
		v2 && total > 0 ? total - (int64_t)limit : total);
	if (total > 0)
		setting->need = CGROUP_NEED_IF_SWAP;
	return 0;
}

/*
 * Checks the limits on kernel memory that the host cannot set. The memory limit counts kernel memory too, so
 * with one they cause a warning, and without one an error.
 */
static int check_kernel_limits(const struct cgroup_limits *limits, const struct oci_memory *memory, bool v2,
			       struct error *err)
{
	bool bounded =
		memory->limit.value ? memory->limit.value > 0 : limits->current.memory_limit != UINT64_MAX;
	/* Since Linux 5.16 the v1 file refuses or silently drops what is written to it. */
	if (memory->kernel.value > 0 && !bounded) {
		suggest(err, "set memory.limit, which covers kernel memory too");
		return fail_at(err, ERROR_UNSUPPORTED, RESOURCES "memory.kernel",
			       "Linux has dropped the separate limit");
	}
	if (memory->kernel.value > 0)
		log_warning_at(
			limits->log, RESOURCES "memory.kernel",
			"has no effect: Linux has dropped the separate limit, and memory.limit covers kernel memory too");

	if (v2 && memory->kernel_tcp.value > 0 && !bounded) {
		cgroup_limits_refuse_on_v2("memory.kernelTCP", err);
		suggest(err, "set memory.limit, which covers socket buffers too, or remove the field");
		return -1;
	}
	/* A memory limit that is no higher enforces this one too. */
	bool implied = memory->limit.value > 0 && memory->limit.value <= memory->kernel_tcp.value;
	if (v2 && memory->kernel_tcp.value > 0 && !implied)
		cgroup_limits_skip_on_v2(limits, "memory.kernelTCP");
	return 0;
}

static int convert_v1_only(struct cgroup_limits *limits, const struct oci_memory *memory, bool v2,
			   struct error *err)
{
	/* Some engines send -1 in this unsigned field for "the default". */
	bool swappiness = memory->swappiness.set && memory->swappiness.value != UINT64_MAX;
	if (swappiness && memory->swappiness.value > MOST_SWAPPINESS)
		return fail_at(err, ERROR_INVALID_VALUE, RESOURCES "memory.swappiness", "expected 0 to %d",
			       MOST_SWAPPINESS);
	if (v2) {
		if (memory->disable_oom_killer.value)
			cgroup_limits_skip_on_v2(limits, "memory.disableOOMKiller");
		if (swappiness)
			cgroup_limits_skip_on_v2(limits, "memory.swappiness");
		return 0;
	}

	if (swappiness)
		cgroup_limits_add_number(limits, "memory.swappiness", "memory.swappiness",
					 memory->swappiness.value);
	if (memory->kernel_tcp.value)
		cgroup_limits_add_max(limits, "memory.kernelTCP", "memory.kmem.tcp.limit_in_bytes",
				      memory->kernel_tcp.value);
	if (memory->disable_oom_killer.set) {
		bool disable = memory->disable_oom_killer.value;
		cgroup_limits_add(limits, "memory.disableOOMKiller", "memory.oom_control",
				  disable ? "1" : "0")
			->need = disable ? CGROUP_NEED_ALWAYS : CGROUP_NEED_NEVER;
	}
	return 0;
}

int cgroup_limits_memory(struct cgroup_limits *limits, const struct oci_memory *memory, struct error *err)
{
	bool v2 = cgroup_limits_on_v2(limits, "memory");
	if (check_sizes(memory, err) < 0)
		return -1;
	if (check_kernel_limits(limits, memory, v2, err) < 0)
		return -1;
	if (check_against_usage(limits, memory, err) < 0)
		return -1;

	if (memory->limit.value) {
		struct cgroup_setting *setting = cgroup_limits_add_max(
			limits, "memory.limit", v2 ? "memory.max" : "memory.limit_in_bytes",
			memory->limit.value);
		/* On v1 the limit may never exceed memory plus swap, so that may have to be raised first. */
		setting->paired = !v2;
		setting->remedy = "keep it above what the container uses, and at most memory.swap";
	}
	if (convert_swap(limits, memory, v2, err) < 0)
		return -1;

	if (memory->reservation.value)
		cgroup_limits_add_max(limits, "memory.reservation",
				      v2 ? "memory.low" : "memory.soft_limit_in_bytes",
				      memory->reservation.value);
	return convert_v1_only(limits, memory, v2, err);
}
