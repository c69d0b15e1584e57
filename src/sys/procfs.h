/*
 * The only way to procfs. A handle is taken before any container root is entered, and paths below it
 * cross no mount, so neither an image nor a bind mount can redirect a read or a write.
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

/* These return -1 with errno set. procfs_open refuses magic links; procfs_follow wants one at the end. */
int procfs_open(int proc, const char *path, int flags);
int procfs_follow(int proc, const char *path, int flags);
int procfs_read(struct oci_arena *arena, int proc, const char *path, struct oci_text *text);
int procfs_set(int proc, const char *path, const char *value);

/* The mounts of process, which is a pid or "self", whose filesystem type starts with type_prefix. */
int procfs_read_mounts(struct oci_arena *arena, int proc, const char *process, const char *type_prefix,
		       struct mount_table *table);

/* The path that fd was opened by, as the caller's root sees it. */
int procfs_fd_path(int proc, int fd, char *path, size_t size);

/*
 * From an open /proc/PID/stat: the first count fields, numbered as in proc(5). One that is no count
 * reads as 0.
 */
int procfs_read_stat(int fd, uint64_t *fields, size_t count);

/* Clock ticks from boot to the process's start. With the pid, they name one process for good. */
int procfs_start_time(int proc, pid_t pid, uint64_t *ticks);
