/* Applies a seccomp_plan: the runtime builds the filter, and the child loads it. */
#pragma once

#include "config/seccomp/compile.h"

/*
 * In the runtime. Takes the filter from the cache, or compiles and stores it. state_root is the folder that
 * holds the cache, or -1 for no cache.
 */
int seccomp_build(struct oci_arena *arena, const struct seccomp_plan *plan, int state_root,
		  struct seccomp_filter *filter, struct error *err);

/*
 * In the child. Loads the filter, and makes no further system call, which the filter might forbid. *listener
 * becomes the notify descriptor, or -1.
 */
int seccomp_install(const struct seccomp_plan *plan, const struct seccomp_filter *filter, int *listener,
		    struct error *err);

/* Whether the kernel takes this flag for loading a filter. */
bool seccomp_has_flag(unsigned flag);
