/* Paths in a hierarchy. Pure. A clean one is "/a/b"; the top is empty, so that paths can be joined. */
#pragma once

#include "libocispec/arena.h"
#include "sys/error.h"

/* Returns a tidy path (sys/text/path.h) unchanged, except that "/" becomes empty. */
const char *cgroup_path_from_tidy(const char *path);

/* Resolves empty, "." and ".." components. Refuses a ".." that leads out, and names that the kernel would. */
const char *cgroup_path_clean(struct oci_arena *arena, const char *path, struct error *err);
/* The same, but a ".." at the top stays there, as it does at the root of a filesystem. */
const char *cgroup_path_confine(struct oci_arena *arena, const char *path, struct error *err);

/* Drops the last component in place. */
void cgroup_path_up(char *path);
