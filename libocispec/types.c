#include "libocispec/types.h"

#include <string.h>

const char *oci_map_get(const struct oci_map *map, const char *key)
{
	for_each(pair, *map)
		if (strcmp(pair->key, key) == 0)
			return pair->value;
	return NULL;
}
