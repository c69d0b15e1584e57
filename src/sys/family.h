/*
 * Finds the descendants of a process by reading /proc. It works under the sandbox's seccomp filter too.
 *
 * /proc lists processes by their pids, and one pass goes through it once. So it misses a process whose parent
 * has a higher pid, as happens when the pids wrap, unless that parent is in the family from an earlier pass.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "libocispec/arena.h"

/* A set of pids. */
struct family {
	uint8_t *bits;
};
struct family family_of(struct oci_arena *arena, pid_t ancestor);

/*
 * Calls adopt for each process, zombies included, that is not in the family but whose parent is. If that
 * returns true, the process joins. Returns how many have joined, or -1 with errno set.
 */
int family_extend(struct family *family, int proc, bool (*adopt)(void *context, pid_t pid), void *context);
