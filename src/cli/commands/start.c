#include "cli/command.h"
#include "cli/output/completion.h"

static int run(const struct call *call, struct error *err)
{
	return container_start(call->rt, call->operands.items[0], err);
}

const struct command start_command = {
	.name = "start",
	.summary = "Start the program of a created container",
	TAKES_ID,
	.complete = completion_offer_ids,
	.run = run,
};
