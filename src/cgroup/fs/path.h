/*
 * Paths in a hierarchy, as text. Pure. A clean path looks like "/a/b". That of the top is empty, so that two
 * can be joined as they are.
 */
#pragma once

#include "libocispec/arena.h"
#include "sys/error.h"

/* Returns a tidy path (sys/text/path.h) unchanged, except that "/" becomes empty. */
const char *cgroup_path_from_tidy(const char *path);

/*
 * Returns path without empty, "." and ".." components, or null. It refuses a ".." that leads above the top,
 * and names that the kernel would refuse.
 */
const char *cgroup_path_clean(struct oci_arena *arena, const char *path, struct error *err);
/* The same, but a ".." at the top stays there, as it does at the root of a filesystem. */
const char *cgroup_path_confine(struct oci_arena *arena, const char *path, struct error *err);

/* Drops the last component in place. */
void cgroup_path_up(char *path);
