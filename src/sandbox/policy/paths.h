/* Expands a policy's paths, as a shell does those of flags: "~", and in the -try keys "${NAME}". */
#pragma once

#include "sandbox/options.h"

/* The value of a variable in an environment that ends with a null. Null if it is unset or empty. */
const char *policy_variable(const char *const *environment, const char *name);

/* The caller's HOME, made tidy. Returns null, with an error that has no field yet, if that is no use. */
const char *policy_home(struct oci_arena *arena, const char *const *environment, struct error *err);

/* Rewrites the paths in the policy's settings. */
int policy_expand_paths(struct oci_arena *arena, const char *const *environment,
			struct sandbox_origin *policy, struct error *err);
