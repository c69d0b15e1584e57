/* Lists the files of a project from which the caller's Git takes its hooks and its settings. */
#pragma once

#include "sandbox/policy/git_layout.h"

/*
 * Adds to guarded those that lie in the working tree or the common Git folder. Refuses one that cannot be
 * made read-only, because it is missing or is reached through a link there.
 */
int git_guard(const struct git *git, const struct git_layout *layout, const char *home,
	      struct oci_strings *guarded, struct error *err);
