/* --help and --version. */
#pragma once

#include "cli/command.h"

/* A null command stands for the program as a whole. */
void help_print(struct oci_arena *arena, const struct command *command);

void help_print_version(void);
