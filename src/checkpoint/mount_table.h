/* A mountinfo file. Pure. */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/types.h"

struct mount_row {
	uint64_t id;
	const char *device; /* MAJOR:MINOR, which names the filesystem */
	const char *point, *type;
	bool deleted; /* what was bound has been unlinked since */
};
struct mount_table OCI_LIST(struct mount_row);

struct mount_table mount_table_parse(struct oci_arena *arena, const char *text);
