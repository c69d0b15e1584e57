/* The parser of /proc/PID/mountinfo. It makes no system call: procfs_read_mounts reads the file. */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/types.h"

struct mount_row {
	uint64_t id;
	const char *device;  /* MAJOR:MINOR, which identifies the filesystem */
	const char *root;    /* the folder of that filesystem which the mount shows */
	const char *point;   /* where it is mounted, as seen from the process's root */
	const char *type;    /* such as "tmpfs" */
	const char *options; /* those of the filesystem, not those of the mount */
};
struct mount_table OCI_LIST(struct mount_row);

/*
 * The rows whose filesystem type starts with type_prefix, which may be empty. A host can have thousands of
 * mounts, so the other rows are skipped without being parsed. Malformed lines are skipped too.
 */
struct mount_table mount_table_parse(struct oci_arena *arena, const char *text, const char *type_prefix);
