#include "sys/text/strings.h"

#include <string.h>

struct oci_strings strings_empty(struct oci_arena *arena)
{
	return (struct oci_strings){ .items = oci_new(arena, const char *, 1) };
}

struct oci_strings strings_split(struct oci_arena *arena, const char *text, const char *separators)
{
	struct oci_strings pieces = strings_empty(arena);
	char *rest = oci_copy(arena, text, strlen(text));
	while (rest) {
		const char *piece = strsep(&rest, separators);
		if (*piece)
			list_add(arena, &pieces, piece);
	}
	return pieces;
}

struct oci_strings strings_join(struct oci_arena *arena, struct oci_strings first, struct oci_strings second)
{
	struct oci_strings joined = strings_empty(arena);
	for_each(item, first)
		list_add(arena, &joined, *item);
	for_each(item, second)
		list_add(arena, &joined, *item);
	return joined;
}
