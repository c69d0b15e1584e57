/* Paths as text. Nothing here looks at a filesystem, so nothing here says where a path leads. */
#pragma once

#include <stdbool.h>

#include "libocispec/arena.h"

/*
 * Makes path tidy: absolute, with no empty or "." component and no final slash. Each ".." stays, because its
 * meaning depends on the links before it.
 */
const char *path_tidy(struct oci_arena *arena, const char *path);

/* As path_tidy, but each ".." removes the name before it, as in a shell's cd. At the top it has no effect. */
const char *path_collapse(struct oci_arena *arena, const char *path);

/* As path_collapse, but returns null if a ".." would lead above the top. */
const char *path_collapse_strictly(struct oci_arena *arena, const char *path);

/* Tidies path, after putting base before it if it is relative. */
const char *path_from(struct oci_arena *arena, const char *base, const char *path);

/* The folder that holds a tidy path. That of the root is the root. */
const char *path_folder(struct oci_arena *arena, const char *path);

/* Of the first length bytes of a tidy path, how many name their folder; or 0 if they are the root. */
size_t path_folder_length(const char *path, size_t length);

/* Returns "" if path is dir, the rest ("/...") if it is below dir, and otherwise null. Both must be tidy. */
const char *path_below(const char *path, const char *dir);

/* Whether name could be an entry of a folder: it is not empty, "." or "..", and has no slash. */
bool path_is_name(const char *name);

/* Returns N for /dev/fd/N and /proc/self/fd/N, and -1 for any other path or for null. */
int path_descriptor(const char *path);
