/* Candidates for shell completion. Each function prints those that start with the prefix, one to a line. */
#pragma once

#include "cli/command.h"

void completion_offer(const char *candidate, const char *prefix);

/* A null table has no names. */
void completion_offer_names(const struct name *table, const char *prefix);

/* These two suit a command's complete member. They offer candidates only for the first operand. */
void completion_offer_commands(const struct completion *completion);
void completion_offer_ids(const struct completion *completion);
