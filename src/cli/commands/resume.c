#include "cli/command.h"
#include "cli/commands/complete.h"

static int run(const struct call *call, struct error *err)
{
	return container_resume(call->rt, call->operands.items[0], err);
}

const struct command resume_command = {
	.name = "resume",
	.summary = "Thaw a paused container",
	TAKES_ID,
	.complete = complete_id,
	.run = run,
};
