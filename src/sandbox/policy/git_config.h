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
	const char *program;            /* null if the system has no Git */
};

struct git git_find(struct oci_arena *arena, const char *const *environment);

/* All the settings that hold for a Git folder, which is an absolute path. For null, the caller's own. */
int git_config_read(const struct git *git, const char *folder, struct git_config *config, struct error *err);

/* The value that counts, or null. */
const char *git_config_get(const struct git_config *config, const char *key);
