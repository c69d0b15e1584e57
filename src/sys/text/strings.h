/* Lists of strings. Each list that is returned ends with a null pointer, as execve wants it. */
#pragma once

#include "libocispec/list.h"

/* A list with no items. A zeroed list would lack the null pointer, and count as absent in a JSON document. */
struct oci_strings strings_empty(struct oci_arena *arena);

/* The non-empty pieces of text between any of the separators. */
struct oci_strings strings_split(struct oci_arena *arena, const char *text, const char *separators);

/* A new list with the items of first and then those of second. */
struct oci_strings strings_join(struct oci_arena *arena, struct oci_strings first, struct oci_strings second);
