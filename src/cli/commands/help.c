#include "cli/output/help.h"
#include "cli/output/completion.h"

static int run(const struct call *call, struct error *err)
{
	if (!call->operands.count) {
		help_print_overview(call->rt->arena, call->commands);
		return 0;
	}
	const struct command *command = command_find(call->commands, call->operands.items[0], err);
	if (!command)
		return -1;
	help_print_command(call->rt->arena, command);
	return 0;
}

const struct command help_command = {
	.name = "help",
	.summary = "Describe cleat, or one command",
	.operands = "[COMMAND]",
	.max_operands = 1,
	.standalone = true,
	.failure_status = STATUS_UNKNOWN_COMMAND,
	.complete = completion_offer_commands,
	.run = run,
};
