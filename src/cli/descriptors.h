/* The descriptors that we inherit: which are passed on, which we use, and which are closed. */
#pragma once

#include "cli/options/command_line.h"

/*
 * Closes the descriptors that engines leak to us. Only these stay open: 0 to 2, those that the container is
 * to get, and those that an FD or FILE option names, as a shell's <(...) does. It also reads the variables of
 * socket activation into the command's launch options.
 *
 * *deferred_close is the one descriptor that cleat has opened so far, or -1. It stays open too, unless it has
 * a number that the container or an option lays claim to.
 */
int descriptors_settle(const struct command_line *line, int *deferred_close, struct error *err);

/* For a command with may_pass_fds: closes all inherited descriptors but those that it passes on. */
int descriptors_close_unpassed(int proc, struct fd_list passed, struct error *err);
