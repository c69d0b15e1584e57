/* Shell completion. Each function prints, one a line, the candidates that start with prefix. */
#pragma once

#include "container/runtime.h"
#include "sys/text/names.h"

void complete_names(const struct name *table, const char *prefix);
void complete_command_name(const char *prefix);

/* The containers that exist, if index is 0. rt is configured but not open. */
void complete_id(struct runtime *rt, size_t index, const char *prefix);
