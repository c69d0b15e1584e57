#include <stdio.h>

#include "cli/command.h"
#include "cli/output/completion.h"

static int run(const struct call *call, struct error *err)
{
	struct oci_state state = { 0 };
	if (container_state(call->rt, call->operands.items[0], &state, err) < 0)
		return -1;
	puts(oci_write(call->rt->arena, &oci_state_schema, &state, OCI_INDENTED).bytes);
	return 0;
}

const struct command state_command = {
	.name = "state",
	.summary = "Print a container's state as JSON",
	TAKES_ID,
	.output_is_parsed = true,
	.complete = completion_offer_ids,
	.run = run,
};
