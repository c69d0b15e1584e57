/* The keeper's look at the host, for paths that a command has chosen. It is made once that has ended. */
#pragma once

#include <sys/stat.h>

#include "sandbox/plan.h"
#include "sys/text/mount_table.h"

struct host_paths {
	struct oci_arena *arena;
	const struct sandbox_plan *plan;
	const char *home; /* the caller's, or null */
	struct mount_table mounts;
	/* These bound the work that a command can cause. */
	unsigned searches_of_path;
	struct oci_map warnings; /* by the source of a share; the value is empty for none */
};

struct host_paths host_paths_open(struct oci_arena *arena, const struct sandbox_plan *plan, int proc);

/* Whether the host has the path, after links. A path whose look-up would mount something counts as absent. */
bool host_paths_stat(const struct host_paths *host, const char *path, struct stat *st);
bool host_paths_has_folder(const struct host_paths *host, const char *path);

/* The path in the caller's home folder that corresponds to a hidden one in the command's, or null. */
const char *host_paths_in_home(const struct host_paths *host, const char *path);

/*
 * If the command has looked in its PATH for a program that is in none of those folders, this is where the
 * caller's PATH has it. So it is if the caller has it from a Python or conda environment that is active.
 * Otherwise it is null.
 */
const char *host_paths_find_program(struct host_paths *host, const char *path);

/* As secrets_warning, for a path whose links are yet to be followed. */
const char *host_paths_warning(struct host_paths *host, const char *source, bool is_toolchain);

/* The warning for writing to a path, or null. */
const char *host_paths_warning_for_writes(const struct host_paths *host, const char *source);

/* The folder into which the software that has this file was installed, or null. */
const char *host_paths_find_toolchain(const struct host_paths *host, const char *path);
