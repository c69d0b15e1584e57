/*
 * A system call that a filter has passed to its listener, and that waits for an answer. proc is the path of a
 * procfs for the listener's own pid namespace.
 */
#pragma once

#include <limits.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct notice {
	int listener;
	const char *proc;
	struct seccomp_notif call;
};

/* Returns false if the caller has stopped waiting meanwhile. */
bool notice_receive(int listener, const char *proc, struct notice *notice);

/* If the caller has died, its pid may be another's by now, and so may all that has been read through it. */
bool notice_still_waits(const struct notice *notice);

/* error is an errno, or 0 for a call that has succeeded. */
void notice_answer(const struct notice *notice, int error);

/* Lets the kernel make the call. The caller can still change whatever its arguments point to. */
void notice_let_pass(const struct notice *notice);

/* Reads up to size bytes of the caller's memory. Returns how many, or -1. */
ssize_t notice_read(const struct notice *notice, uint64_t address, void *bytes, size_t size);

/* Returns 0, or the errno that the kernel would give for such a path. */
int notice_read_path(const struct notice *notice, uint64_t address, char path[static PATH_MAX]);
