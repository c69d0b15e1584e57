#include "cli/command.h"
#include "cli/output/completion.h"
#include "sys/json_file.h"

struct update_args {
	const char *file;
	struct oci_memory memory;
	struct oci_cpu cpu;
	struct oci_i64 pids_limit;
	struct oci_u16 blkio_weight;
	struct oci_intel_rdt rdt;
};

#define ARG(member) OPT(struct update_args, member)
#define SIZE(member) OPT_WITH(struct update_args, member, opt_size)
static const struct opt options[] = {
	{ "resources", 'r', "FILE", "read linux.resources from FILE, or - for stdin", ARG(file) },
	{ "memory", 0, "SIZE", "memory limit, such as 64M; -1 for none", SIZE(memory.limit) },
	{ "memory-reservation", 0, "SIZE", "soft memory limit", SIZE(memory.reservation) },
	{ "memory-swap", 0, "SIZE", "limit on memory and swap together", SIZE(memory.swap) },
	{ "kernel-memory", 0, "SIZE", "kernel memory limit (obsolete)", SIZE(memory.kernel) },
	{ "kernel-memory-tcp", 0, "SIZE", "TCP buffer limit (obsolete)", SIZE(memory.kernel_tcp) },
	{ "cpu-share", 0, "N", "CPU weight relative to other containers", ARG(cpu.shares) },
	{ "cpu-period", 0, "USEC", "the period that the quota applies to", ARG(cpu.period) },
	{ "cpu-quota", 0, "USEC", "CPU time in each period; -1 for no limit", ARG(cpu.quota) },
	{ "cpu-burst", 0, "USEC", "unused quota that may be saved up", ARG(cpu.burst) },
	{ "cpu-idle", 0, "N", "1 to run only when the CPU is idle, else 0", ARG(cpu.idle) },
	{ "cpu-rt-period", 0, "USEC", "the realtime period", ARG(cpu.realtime_period) },
	{ "cpu-rt-runtime", 0, "USEC", "realtime CPU time in each such period", ARG(cpu.realtime_runtime) },
	{ "cpuset-cpus", 0, "LIST", "the CPUs to use, such as 0-3,7", ARG(cpu.cpus) },
	{ "cpuset-mems", 0, "LIST", "the memory nodes to use", ARG(cpu.mems) },
	{ "pids-limit", 0, "N", "most tasks at once; -1 for no limit", ARG(pids_limit) },
	{ "blkio-weight", 0, "N", "block I/O weight, from 10 to 1000", ARG(blkio_weight) },
	{ "l3-cache-schema", 0, "SCHEMA", "Intel RDT cache allocation", ARG(rdt.l3_cache_schema) },
	{ "mem-bw-schema", 0, "SCHEMA", "Intel RDT memory bandwidth", ARG(rdt.mem_bw_schema) },
	{ 0 },
};

/* If the option was given, puts its value in resources and marks the section as present. */
#define APPLY(section, member, given, value) \
	((given) ? (void)(resources->section.set = true, resources->section.member = (value)) : (void)0)
#define NUMBER(section, member) APPLY(section, member, args->section.member.set, args->section.member)

/* Where the options and the file both name a limit, the option wins. */
static void apply_options(const struct update_args *args, struct oci_resources *resources)
{
	NUMBER(memory, limit);
	NUMBER(memory, reservation);
	NUMBER(memory, swap);
	NUMBER(memory, kernel);
	NUMBER(memory, kernel_tcp);
	NUMBER(cpu, shares);
	NUMBER(cpu, period);
	NUMBER(cpu, quota);
	NUMBER(cpu, burst);
	NUMBER(cpu, idle);
	NUMBER(cpu, realtime_period);
	NUMBER(cpu, realtime_runtime);
	APPLY(cpu, cpus, args->cpu.cpus, args->cpu.cpus);
	APPLY(cpu, mems, args->cpu.mems, args->cpu.mems);
	APPLY(pids, limit, args->pids_limit.set, args->pids_limit);
	APPLY(block_io, weight, args->blkio_weight.set, args->blkio_weight);
}

static int run(const struct call *call, struct error *err)
{
	struct update_args *args = call->args;
	struct oci_resources resources = { 0 };
	if (args->file &&
	    json_file_read(call->rt->arena, args->file, &oci_resources_schema, &resources, err) < 0)
		return -1;
	resources.set = true;
	apply_options(args, &resources);
	args->rdt.set = args->rdt.l3_cache_schema || args->rdt.mem_bw_schema;
	return container_update(call->rt, call->operands.items[0], &resources, &args->rdt, err);
}

const struct command update_command = {
	.name = "update",
	.summary = "Change the named limits of a container",
	TAKES_ID,
	.options = options,
	.args_size = sizeof(struct update_args),
	.complete = completion_offer_ids,
	.run = run,
};
