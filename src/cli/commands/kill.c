#include <signal.h>

#include "cli/command.h"
#include "cli/options/signal_name.h"
#include "cli/output/completion.h"

struct kill_args {
	bool all;
};

static const struct opt options[] = {
	{ "all", 'a', NULL, "signal every process in the container", OPT(struct kill_args, all) },
	{ 0 },
};

static void complete(const struct completion *completion)
{
	if (completion->index == 1)
		completion_offer_names(signal_names, completion->prefix);
	else
		completion_offer_ids(completion);
}

static int run(const struct call *call, struct error *err)
{
	const struct kill_args *args = call->args;
	const char *name = call->operands.items[1];
	int number = name && *name ? signal_name_parse(name) : SIGTERM;
	if (number < 0) {
		suggest(err,
			"give a name such as TERM or RTMIN+3, or a number up to %d; options go before the ID",
			SIGRTMAX);
		return fail(err, ERROR_BAD_USAGE, "unknown signal \"%s\"", name);
	}
	return container_kill(call->rt, call->operands.items[0], number, args->all, err);
}

const struct command kill_command = {
	.name = "kill",
	.summary = "Send a signal, TERM by default, to a container",
	.operands = "ID [SIGNAL]",
	.min_operands = 1,
	.max_operands = 2,
	.options = options,
	.args_size = sizeof(struct kill_args),
	.options_end_at_id = true,
	.complete = complete,
	.run = run,
};
