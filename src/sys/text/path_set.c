#include "sys/text/path_set.h"

#include <string.h>

#include "libocispec/list.h"
#include "sys/text/path.h"

/* Returns whether the set has the first length bytes of path. *at gets their place either way. */
static bool find(struct oci_strings set, const char *path, size_t length, size_t *at)
{
	*at = 0;
	for (size_t end = set.count; *at < end;) {
		size_t middle = *at + (end - *at) / 2;
		int order = strncmp(set.items[middle], path, length);
		if (order == 0 && !set.items[middle][length]) {
			*at = middle;
			return true;
		}
		if (order < 0)
			*at = middle + 1;
		else
			end = middle;
	}
	return false;
}

bool path_set_add(struct oci_arena *arena, struct oci_strings *set, const char *path)
{
	size_t at = 0;
	if (find(*set, path, strlen(path), &at))
		return false;
	list_add(arena, set, path);
	memmove(set->items + at + 1, set->items + at, (set->count - 1 - at) * sizeof(*set->items));
	set->items[at] = path;
	return true;
}

bool path_set_has(struct oci_strings set, const char *path)
{
	return find(set, path, strlen(path), &(size_t){ 0 });
}

const char *path_set_holding(struct oci_strings set, const char *path, size_t length)
{
	for (size_t at = 0; length; length = path_folder_length(path, length))
		if (find(set, path, length, &at))
			return set.items[at];
	return NULL;
}
