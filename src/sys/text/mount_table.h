/* A mountinfo file. Pure. */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/types.h"

struct mount_row {
	uint64_t id;
	const char *device; /* MAJOR:MINOR, which names the filesystem */
	const char *root, *point, *type;
	const char *options; /* of the filesystem */
};
struct mount_table OCI_LIST(struct mount_row);

/* Only the rows whose type starts with type; the others cost no more than a search. */
struct mount_table mount_table_parse(struct oci_arena *arena, const char *text, const char *type);
