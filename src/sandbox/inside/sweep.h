/* Kills the descendants of the calling process, which is init or a shepherd. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* How long to wait between two sweeps if nothing happens sooner. */
enum { SWEEP_PAUSE_MS = 2 };

/*
 * Sends SIGKILL to each descendant that one pass through /proc finds, parents first. It leaves out the
 * children for which is_spared is true, with their descendants; is_spared may be null.
 *
 * Returns how many it found, or -1 with errno set. A result of 0 proves that there are none: every descendant
 * is below one of the caller's children, and a child stays in /proc until the caller reaps it.
 *
 * *passes counts the calls for one tree. If that lasts, whatever traces the descendants is killed too.
 */
int sweep(unsigned *passes, bool (*is_spared)(const void *context, pid_t pid), const void *context);
