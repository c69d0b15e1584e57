#include <stdio.h>

#include "cli/command.h"
#include "cli/output/completion.h"
#include "cli/output/output.h"
#include "cli/output/ps_table.h"

struct ps_args {
	const struct name *format;
};

static const struct opt options[] = {
	{ "format", 'f', "FORMAT", "how to print", OPT(struct ps_args, format), output_formats },
	{ 0 },
};

static int run(const struct call *call, struct error *err)
{
	const struct ps_args *args = call->args;
	struct cgroup_pids pids = { 0 };
	if (container_pids(call->rt, call->operands.items[0], &pids, err) < 0)
		return -1;

	if (!output_is_json(args->format)) {
		struct oci_strings ps_options = { call->operands.items + 1, call->operands.count - 1 };
		return ps_table_print(call->rt->arena, ps_options, &pids, err);
	}
	putchar('[');
	for_each(pid, pids)
		printf("%s%d", pid == pids.items ? "" : ",", *pid);
	puts("]");
	return 0;
}

const struct command ps_command = {
	.name = "ps",
	.summary = "List the processes in a container",
	.operands = "ID [PS OPTION...]",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.options = options,
	.args_size = sizeof(struct ps_args),
	.options_end_at_id = true,
	.output_is_parsed = true,
	.complete = completion_offer_ids,
	.run = run,
};
