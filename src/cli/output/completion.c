#include "cli/output/completion.h"

#include <stdio.h>
#include <string.h>

#include "sys/text/escape.h"

void completion_offer(const char *candidate, const char *prefix)
{
	if (strncmp(candidate, prefix, strlen(prefix)) == 0)
		puts(candidate);
}

void completion_offer_names(const struct name *table, const char *prefix)
{
	for (; table && table->name; table++)
		completion_offer(table->name, prefix);
}

void completion_offer_commands(const struct completion *completion)
{
	if (completion->index > 0)
		return;
	for (const struct command *const *command = completion->commands; *command; command++)
		if ((*command)->summary)
			completion_offer((*command)->name, completion->prefix);
}

void completion_offer_ids(const struct completion *completion)
{
	struct runtime *rt = completion->rt;
	struct error ignored = { 0 };
	if (completion->index > 0)
		return;
	if (runtime_open(rt, &ignored) < 0)
		return;
	struct container_states states = { 0 };
	if (container_list(rt, &states, &ignored) == 0)
		for_each(state, states)
			completion_offer(text_escape(rt->arena, state->id), completion->prefix);
	runtime_close(rt);
}
