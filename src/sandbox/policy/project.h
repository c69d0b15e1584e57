/* The option "project" stands for shares and variables that depend on where the caller is. */
#pragma once

#include "sandbox/options.h"

/*
 * If the option is on, this works them out, and chooses again with them as an origin of their own. That comes
 * just before the origin which asked, so that one's settings and all later ones win.
 */
int project_expand(struct oci_arena *arena, const char *const *environment, struct sandbox_choices *choices,
		   struct error *err);
