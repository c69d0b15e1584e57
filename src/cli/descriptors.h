/* The descriptors that we inherit: which are passed on, which we use, and which are closed. */
#pragma once

#include "cli/options/command_line.h"

/*
 * Closes what engines leak to us. Only these stay: 0 to 2, those that the container is to get, and those
 * that an FD or FILE option names, as a shell's <(...) does. Also fills in the command's socket activation.
 * *own, if it is open, stays too, unless it has taken one of the container's numbers.
 */
int descriptors_settle(const struct command_line *line, int *own, struct error *err);
