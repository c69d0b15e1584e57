#include "cli/command.h"
#include "cli/output/completion.h"

static int run(const struct call *call, struct error *err)
{
	return container_pause(call->rt, call->operands.items[0], err);
}

const struct command pause_command = {
	.name = "pause",
	.summary = "Freeze every process in a container",
	TAKES_ID,
	.complete = completion_offer_ids,
	.run = run,
};
