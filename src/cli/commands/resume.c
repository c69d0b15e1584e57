#include "cli/command.h"
#include "cli/output/completion.h"

static int run(const struct call *call, struct error *err)
{
	return container_resume(call->rt, call->operands.items[0], err);
}

const struct command resume_command = {
	.name = "resume",
	.summary = "Thaw a paused container",
	TAKES_ID,
	.complete = completion_offer_ids,
	.run = run,
};
