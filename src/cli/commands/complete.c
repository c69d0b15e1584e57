/* The shell's completion script asks this hidden command, so it knows exactly what the parser knows. */
#include <stdio.h>
#include <string.h>

#include "cli/commands/complete.h"
#include "cli/options/command_line.h"
#include "cli/output/text.h"

static void offer(const char *candidate, const char *prefix)
{
	if (strncmp(candidate, prefix, strlen(prefix)) == 0)
		puts(candidate);
}

void complete_names(const struct name *table, const char *prefix)
{
	for (; table && table->name; table++)
		offer(table->name, prefix);
}

void complete_command_name(const char *prefix)
{
	for (const struct command *const *command = commands; *command; command++)
		if ((*command)->summary)
			offer((*command)->name, prefix);
}

void complete_id(struct runtime *rt, size_t index, const char *prefix)
{
	struct error ignored = { 0 };
	if (index > 0 || runtime_open(rt, &ignored) < 0)
		return;
	struct container_states states = { 0 };
	if (container_list(rt, &states, &ignored) == 0)
		for_each(state, states)
			offer(text_escape(rt->arena, state->id), prefix);
	runtime_close(rt);
}

static void complete_option(struct oci_arena *arena, const struct opt *table, const char *word)
{
	/* To the shell, what follows "=" is a word of its own. */
	const char *equals = strchr(word, '=');
	if (equals) {
		const struct opt *opt = options_find(table, word);
		complete_names(opt ? opt->choices : NULL, equals + 1);
		return;
	}
	for (const struct opt *opt = table; opt && opt->name; opt++)
		offer(oci_format(arena, "--%s", opt->name), word);
	offer("--help", word);
}

/* The operands are the words after the program's name, and the last is the one being typed. */
static int run(const struct call *call, struct error *err)
{
	struct oci_arena *arena = call->rt->arena;
	const char **words = call->operands.items;
	const char *word = words[call->operands.count - 1];
	words[call->operands.count - 1] = NULL;

	struct command_line line;
	if (command_line_parse(arena, words, &line, err) < 0) {
		if (line.reader.unfinished)
			complete_names(line.reader.unfinished->choices, word);
	} else if (*word == '-' && !line.reader.ended) {
		complete_option(arena, line.command ? line.command->options : global_options, word);
	} else if (!line.command) {
		complete_command_name(word);
	} else if (line.command->complete) {
		struct runtime rt = { .rescue = &(struct rescue){ 0 } };
		command_line_configure(&line, &rt);
		line.command->complete(&rt, line.operands.count, word);
	}
	return 0;
}

const struct command complete_command = {
	.name = "__complete",
	.operands = "-- WORD...",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.standalone = true,
	.run = run,
};
