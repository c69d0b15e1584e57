#include "cli/commands.h"

/* Each NAME stands for NAME_command in commands/NAME.c. Help lists them in this order. */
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
	X(keeper) \
	X(complete)
/* clang-format on */

#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,

COMMANDS(DECLARE)
const struct command *const commands_table[] = { COMMANDS(ADDRESS) NULL };
