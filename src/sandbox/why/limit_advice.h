/* The limits that a command has reached, each with a higher value to try. Pure. */
#pragma once

#include "sandbox/denied.h"
#include "sandbox/plan.h"

/* Adds the limit that has ended the command, if one has, and those that it has run into. */
void limit_advice(struct oci_arena *arena, const struct sandbox_limits *limits, const struct ending *ending,
		  struct denied_list *list);

struct denied limit_advice_for_open_files(struct oci_arena *arena, const struct sandbox_limits *limits,
					  uint64_t count);
