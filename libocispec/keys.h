/* Which field a key in a document means, and how keys are shown in a JSON path. */
#pragma once

#include "libocispec/schema.h"

/* Matches in any letter case, exactly as Go's decoder does for runc. Null if the key is unknown. */
const struct oci_field *oci_key_find(const struct oci_schema *schema, const char *key);

/* The known key that an unknown one is a likely slip for, or null. */
const char *oci_key_closest(const struct oci_schema *schema, const char *key);

/* One step of a JSON path. Steps live on the stack, and become text only for a message. Null is the root. */
struct oci_path {
	const struct oci_path *parent;
	const char *key; /* null in an array */
	size_t index;
};

/* Writes the path as mounts[2].options or annotations["a.b"]. Steps that do not fit are replaced by "...". */
void oci_path_format(const struct oci_path *path, char *text, size_t size);
