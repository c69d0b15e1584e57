#include "libocispec/list.h"

#include <string.h>

enum { LEAST_ROOM = 3 };

void *oci_make_room(struct oci_arena *arena, void *items, size_t count, size_t *room, size_t size)
{
	if (count < *room)
		return items;
	*room = count < LEAST_ROOM ? LEAST_ROOM : 2 * count;
	/* The arena zeroes the memory, and the one further item ends the list. */
	void *larger = oci_alloc(arena, *room + 1, size);
	return count ? memcpy(larger, items, count * size) : larger;
}
