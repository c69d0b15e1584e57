/*
 * The presets are the policy files in contrib/presets. They are installed for people to read and copy, and
 * are built into the program, so that it finds them wherever it runs from.
 */
#pragma once

#include "sandbox/options.h"

extern const struct name sandbox_presets[];

/* preset is a row of sandbox_presets. The rest is as for sandbox_policy_parse. */
int sandbox_preset_load(struct oci_arena *arena, const char *const *environment, const struct name *preset,
			struct sandbox_origin *policy, struct error *err);
