/* Lists the files of a project from which the caller's Git takes its hooks and its settings. */
#pragma once

#include "sandbox/policy/git_layout.h"

/*
 * Adds to guarded those that lie in the working tree or the common Git folder. Makes a folder of hooks or
 * a config.worktree that is missing. Refuses any other missing file, and a path through a link there.
 */
int git_guard(const struct git *git, const struct git_layout *layout, struct oci_strings *guarded,
	      struct error *err);
