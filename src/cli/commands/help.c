#include "cli/output/help.h"
#include "cli/commands/complete.h"

static void complete(struct runtime *rt, size_t index, const char *prefix)
{
	(void)rt;
	if (index == 0)
		complete_command_name(prefix);
}

static int run(const struct call *call, struct error *err)
{
	const char *name = call->operands.items[0];
	const struct command *command = name ? command_find(name, err) : NULL;
	if (name && !command)
		return -1;
	help_print(call->rt->arena, command);
	return 0;
}

const struct command help_command = {
	.name = "help",
	.summary = "Describe cleat, or one command",
	.operands = "[COMMAND]",
	.max_operands = 1,
	.standalone = true,
	.failure_status = STATUS_UNKNOWN_COMMAND,
	.complete = complete,
	.run = run,
};
