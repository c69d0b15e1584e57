/* The shell's completion script asks this hidden command, and so offers exactly what the parser knows. */
#include <string.h>

#include "cli/options/command_line.h"
#include "cli/output/completion.h"

static void complete_option(struct oci_arena *arena, const struct opt *table, const char *word)
{
	/* To the shell, what follows "=" is a word of its own. */
	const char *equals = strchr(word, '=');
	if (equals) {
		const struct opt *opt = options_find(table, word);
		completion_offer_names(opt ? opt->choices : NULL, equals + 1);
		return;
	}
	for (const struct opt *opt = table; opt && opt->name; opt++)
		completion_offer(oci_format(arena, "--%s", opt->name), word);
	completion_offer("--help", word);
}

/* The operands are the words after the program's name, and the last is the one being typed. */
static int run(const struct call *call, struct error *err)
{
	struct oci_arena *arena = call->rt->arena;
	const char **words = call->operands.items;
	const char *word = words[call->operands.count - 1];
	words[call->operands.count - 1] = NULL;

	struct command_line line;
	if (command_line_parse(arena, call->commands, words, &line, err) < 0) {
		if (line.reader.unfinished)
			completion_offer_names(line.reader.unfinished->choices, word);
	} else if (*word == '-' && !line.reader.ended) {
		complete_option(arena, line.command ? line.command->options : global_options, word);
	} else if (!line.command) {
		completion_offer_commands(&(struct completion){ .commands = call->commands, .prefix = word });
	} else if (line.command->complete) {
		/* The words being completed may name another state folder than our own command line does. */
		struct runtime rt = { .rescue = &(struct rescue){ 0 } };
		command_line_configure(&line, &rt);
		line.command->complete(
			&(struct completion){ &rt, call->commands, line.operands.count, word });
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
