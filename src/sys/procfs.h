/*
 * Safe access to /proc. The runtime opens /proc once, before any container root is entered, and passes that
 * descriptor as `proc`. Paths below it may cross no mount, so neither an image nor a bind mount can redirect
 * a read or a write.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "libocispec/document.h"
#include "sys/error.h"
#include "sys/text/mount_table.h"

/* The caller's own /proc, checked to be a procfs of the caller's pid namespace. */
int procfs_open_root(struct error *err);

/* The functions below return -1 with errno set. This one refuses magic links. */
int procfs_open(int proc, const char *path, int flags);

/* Opens what a magic link, such as "self/ns/net" or "12/root", leads to. */
int procfs_follow(int proc, const char *path, int flags);

int procfs_read(struct oci_arena *arena, int proc, const char *path, struct oci_text *text);
int procfs_set(int proc, const char *path, const char *value);

/* The mounts of process, which is a pid or "self", whose filesystem type starts with type_prefix. */
int procfs_read_mounts(struct oci_arena *arena, int proc, const char *process, const char *type_prefix,
		       struct mount_table *table);

/* The path that fd was opened by, as the caller's root sees it. */
int procfs_fd_path(int proc, int fd, char *path, size_t size);

/*
 * Reads an open /proc/PID/stat. fields[N] gets field N of proc(5), for each N from 3 to count - 1. A field
 * that is not an unsigned number reads as 0.
 */
int procfs_read_stat(int fd, uint64_t *fields, size_t count);

/* Clock ticks from boot to the process's start. A pid may be reused, but not with the same start time. */
int procfs_start_time(int proc, pid_t pid, uint64_t *ticks);

/* The kernel's PF_ flags of the process. */
int procfs_task_flags(int proc, pid_t pid, uint64_t *flags);
