/* Git's settings, as Git itself lists them: only it knows which of the conditional includes apply. */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/types.h"
#include "sys/error.h"

struct git_setting {
	const char *file; /* that holds it, or null if it comes from the environment */
	const char *key;  /* with the section and the name in lower case */
	const char *value;
};
struct git_config OCI_LIST(struct git_setting);

struct git {
	struct oci_arena *arena;
	const char *const *environment; /* the caller's */
	const char *home;               /* the caller's, with no link in it */
	const char *program;            /* null if the system has no Git */
};

struct git git_find(struct oci_arena *arena, const char *const *environment, const char *home);

/* All the settings that hold for a Git folder, which is an absolute path. For null, the caller's own. */
int git_config_read(const struct git *git, const char *folder, struct git_config *config, struct error *err);

/* The settings of one file, without those of the files that it includes. */
int git_config_read_file(const struct git *git, const char *file, struct git_config *config,
			 struct error *err);

/* Whether its value names another file of settings, under a condition or not. */
bool git_setting_includes(const struct git_setting *setting);

/* The absolute form of a setting's path. Null for "~USER" and "%(prefix)", which only Git can expand. */
const char *git_path(const struct git *git, const char *base, const char *value);

/* The same for a path that file includes. */
const char *git_included_path(const struct git *git, const char *file, const char *value);

/* Fails for a setting whose path those two cannot spell. */
int git_refuse_path(const struct git_setting *setting, struct error *err);

/* The value that counts, or null. */
const char *git_config_get(const struct git_config *config, const char *key);
