/* A set of tidy paths, kept as a sorted list, so that thousands of them can be asked about quickly. */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/types.h"

/* Returns false if the path was there already. */
bool path_set_add(struct oci_arena *arena, struct oci_strings *set, const char *path);

bool path_set_has(struct oci_strings set, const char *path);

/* The innermost member that is path or a folder above it, or null. Only the first length bytes of path count.
 */
const char *path_set_holding(struct oci_strings set, const char *path, size_t length);
