/* What stage.c needs of Linux 7.0, for which the C library may have neither names nor wrappers. */
#pragma once

#include <stdbool.h>

/* Returns a new mount namespace that has only a copy of this folder and of the mounts below it, or -1. */
int stage_kernel_copy(int folder);

/* What such a copy does with the unbindable mounts below the folder. */
enum stage_copying {
	STAGE_COPY_UNUSABLE,
	STAGE_COPY_SKIPS_UNBINDABLE, /* for a process that may change its mount namespace */
	STAGE_COPY_LOCKS_UNBINDABLE, /* for one in a user namespace that does not own it */
};
enum stage_copying stage_kernel_probe(void);

/* Whether it is certain that neither the mount of this file nor one on the way to it is unbindable. */
bool stage_kernel_is_bindable(int file);
