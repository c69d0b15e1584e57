/* Paths in a hierarchy. Pure. A clean one is "/a/b"; the top is empty, so that paths can be joined. */
#pragma once

#include "libocispec/arena.h"
#include "sys/error.h"

/* Drops empty and "." components. Refuses "..", and names that the kernel would. */
const char *cgroup_path_clean(struct oci_arena *arena, const char *path, struct error *err);

/* Drops the last component in place. */
void cgroup_path_up(char *path);
