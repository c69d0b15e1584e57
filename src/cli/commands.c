#include <string.h>

#include "cli/command.h"

/* Each is NAME_command in cmd_NAME.c. Help lists them in this order. */
/* clang-format off */
#define COMMANDS(X) \
	X(run) \
	X(sandbox) \
	X(create) \
	X(start) \
	X(exec) \
	X(kill) \
	X(delete) \
	X(state) \
	X(list) \
	X(ps) \
	X(events) \
	X(pause) \
	X(resume) \
	X(update) \
	X(checkpoint) \
	X(restore) \
	X(check) \
	X(explain) \
	X(spec) \
	X(features) \
	X(help) \
	X(complete)
/* clang-format on */

#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,

COMMANDS(DECLARE)
const struct command *const commands[] = { COMMANDS(ADDRESS) NULL };

const struct command *command_find(const char *name, struct error *err)
{
	for (const struct command *const *command = commands; *command; command++) {
		if (strcmp((*command)->name, name) != 0)
			continue;
		if (!(*command)->built || *(*command)->built)
			return *command;
		/* Also for --help, whose success engines take for support. */
		error_set(err, ERROR_NOT_BUILT_IN, 0, NULL, "this cleat was built without %s", name);
		suggest(err, "see cleat --version for what configure left out");
		return NULL;
	}
	error_set(err, ERROR_BAD_USAGE, 0, NULL, "unknown command \"%s\"", name);
	suggest(err, "see cleat --help");
	return NULL;
}
