/* The table of commands. Only main uses it, and hands it to the parser, to help and to completion. */
#pragma once

#include "cli/command.h"

/* It ends with a null pointer. */
extern const struct command *const commands_table[];
