/* A member of a typed document, found by its JSON path, for a caller that needs the document without it. */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/schema.h"

struct oci_member {
	const struct oci_field *field; /* null if the schema has no such member */
	void *value;
};

/* path is keys joined by dots, such as linux.seccomp.syscalls. It cannot lead into a list or a map. */
struct oci_member oci_member_find(const struct oci_schema *schema, void *document, const char *path);

/* Makes the member absent. */
void oci_member_clear(struct oci_member member);

/* How many items a list or a map has. Any other member has none. */
size_t oci_member_count(struct oci_member member);

/*
 * Takes count items out of a list or a map, from the index first on. All of them must exist. The others are
 * copied, so that a copy of the document, which shares the items, stays as it is.
 */
void oci_member_remove(struct oci_arena *arena, struct oci_member member, size_t first, size_t count);
