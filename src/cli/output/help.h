/* What --help and --version print. */
#pragma once

#include "cli/command.h"

void help_print_overview(struct oci_arena *arena, const struct command *const *commands);
void help_print_command(struct oci_arena *arena, const struct command *command);
void help_print_version(void);
