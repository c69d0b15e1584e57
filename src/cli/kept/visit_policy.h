/* Turns the flags and policy files of `cleat sandbox --in` into the one policy that a keeper takes. */
#pragma once

#include "sandbox/plan_command.h"

/*
 * Returns its JSON, or null. The keeper checks it all again, but only we know which flag or file each value
 * came from. *choices keeps that, for the errors that only the keeper can find.
 */
const char *visit_policy_write(struct oci_arena *arena, const struct sandbox_request *request,
			       struct sandbox_choices *choices, struct error *err);
