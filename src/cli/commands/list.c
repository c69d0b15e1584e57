#include <stdio.h>

#include "cli/command.h"
#include "cli/output/output.h"
#include "libocispec/list.h"
#include "sys/text/escape.h"

struct list_args {
	const struct name *format;
	bool quiet;
};

static const struct opt options[] = {
	{ "format", 'f', "FORMAT", "how to print", OPT(struct list_args, format), output_formats },
	{ "quiet", 'q', NULL, "print only the IDs", OPT(struct list_args, quiet) },
	{ 0 },
};

static void print_json(struct oci_arena *arena, const struct container_states *states)
{
	putchar('[');
	for_each(state, *states)
		printf("%s%s", state == states->items ? "" : ",",
		       oci_write(arena, &oci_state_schema, state, OCI_COMPACT).bytes);
	puts("]");
}

static void print_table(struct oci_arena *arena, const struct container_states *states)
{
	static const char *const heading[] = { "ID", "PID", "STATUS", "BUNDLE", "CREATED", "OWNER" };
	struct oci_strings cells = { 0 };
	for (size_t i = 0; i < COUNT(heading); i++)
		list_add(arena, &cells, heading[i]);
	for_each(state, *states) {
		const char *pid = oci_format(arena, "%d", state->pid);
		const char *row[COUNT(heading)] = { state->id,      pid,         state->status, state->bundle,
						    state->created, state->owner };
		for (size_t i = 0; i < COUNT(row); i++)
			list_add(arena, &cells, row[i]);
	}
	output_table(arena, cells, COUNT(heading));
}

static int run(const struct call *call, struct error *err)
{
	const struct list_args *args = call->args;
	struct oci_arena *arena = call->rt->arena;
	struct container_states states = { 0 };
	if (container_list(call->rt, &states, err) < 0)
		return -1;

	if (args->quiet) {
		for_each(state, states)
			puts(text_escape(arena, state->id));
	} else if (output_is_json(args->format)) {
		print_json(arena, &states);
	} else {
		print_table(arena, &states);
	}
	return 0;
}

/* Engines parse this output too, but its warnings are shown: they say that the list is incomplete. */
const struct command list_command = {
	.name = "list",
	.summary = "List the containers in the state folder",
	.options = options,
	.args_size = sizeof(struct list_args),
	.run = run,
};
