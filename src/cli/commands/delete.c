#include "cli/command.h"
#include "cli/output/completion.h"

struct delete_args {
	bool force;
};

static const struct opt options[] = {
	{ "force", 'f', NULL, "kill it if it runs; succeed if it does not exist",
	  OPT(struct delete_args, force) },
	{ 0 },
};

static int run(const struct call *call, struct error *err)
{
	const struct delete_args *args = call->args;
	return container_delete(call->rt, call->operands.items[0], args->force, err);
}

const struct command delete_command = {
	.name = "delete",
	.summary = "Remove a container and all that was made for it",
	TAKES_ID,
	.options = options,
	.args_size = sizeof(struct delete_args),
	.complete = completion_offer_ids,
	.run = run,
};
