/*
 * Finds the project around the current folder, and the folders in which Git keeps it. Git is not asked,
 * because it believes any .git file, and an earlier command may have written one that leads to another
 * repository.
 */
#pragma once

#include "sandbox/policy/git_config.h"

/* The paths are absolute and have no link in them. */
struct git_layout {
	const char *top;    /* the top of the working tree, or the current folder if there is no repository */
	const char *own;    /* this working tree's Git folder, or null if there is no repository */
	const char *common; /* has the objects and the config; differs from own in a linked worktree */
	struct git_config config;
};

/* The search for a repository stops short of the home folder, which may hold one for the caller's dotfiles.
 */
int git_layout_find(const struct git *git, const char *here, struct git_layout *layout, struct error *err);
