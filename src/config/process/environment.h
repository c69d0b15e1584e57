/* process.env. Values may be secrets, so no message shows one. */
#pragma once

#include <sys/types.h>

#include "libocispec/arena.h"
#include "libocispec/types.h"

/*
 * An entry with no = is left out. Of entries with one name, the last holds.
 * The result ends with a null pointer and has room for HOME.
 */
struct oci_strings environment_plan(struct oci_arena *arena, const struct oci_strings *entries);

/* Null if name is not set. */
const char *environment_get(const struct oci_strings *environment, const char *name);

/* Inside the container: if HOME is missing or empty, takes it from the image's /etc/passwd. */
void environment_add_home(struct oci_arena *arena, struct oci_strings *environment, int root, uid_t uid);

/* The home folder of uid in the text of a passwd file, or null. */
const char *passwd_find_home(struct oci_arena *arena, const char *text, uid_t uid);
