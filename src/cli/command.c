#include "cli/command.h"

#include <string.h>

const struct command *command_find(const struct command *const *commands, const char *name, struct error *err)
{
	for (const struct command *const *command = commands; *command; command++) {
		if (strcmp((*command)->name, name) != 0)
			continue;
		if (!(*command)->built || *(*command)->built)
			return *command;
		/* Even its --help must fail, as engines run that to see whether the command exists. */
		error_set(err, ERROR_NOT_BUILT_IN, 0, NULL, "this cleat was built without %s", name);
		suggest(err, "see cleat --version for what configure left out");
		return NULL;
	}
	error_set(err, ERROR_BAD_USAGE, 0, NULL, "unknown command \"%s\"", name);
	suggest(err, "see cleat --help");
	return NULL;
}
