/* process.env. Values may be secrets, so no message shows one. Only environment_with_home is not pure. */
#pragma once

#include <sys/types.h>

#include "libocispec/arena.h"
#include "libocispec/types.h"

/*
 * In the runtime. An entry with no = is left out, and of several with one name only the last stays. The
 * result ends with a null pointer.
 */
struct oci_strings environment_plan(struct oci_arena *arena, const struct oci_strings *entries);

/* Null if name is not set. */
const char *environment_get(const struct oci_strings *environment, const char *name);

/* In the child. Returns a copy of planned. If HOME is missing or empty, the image's /etc/passwd gives it. */
struct oci_strings environment_with_home(struct oci_arena *arena, const struct oci_strings *planned, int root,
					 uid_t uid);

/* The home folder of uid in the text of a passwd file, or null. */
const char *passwd_find_home(struct oci_arena *arena, const char *text, uid_t uid);
