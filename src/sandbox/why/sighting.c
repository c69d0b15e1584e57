#include "sandbox/why/sighting.h"

#include <string.h>
#include <sys/param.h>

#include "libocispec/list.h"

void sightings_add(struct oci_arena *arena, struct sightings *sightings, const struct sighting *sighting)
{
	struct sighting *oldest = sightings->items;
	for_each(listed, *sightings) {
		if (listed->kind == sighting->kind && strcmp(listed->text, sighting->text) == 0) {
			listed->use = MAX(listed->use, sighting->use);
			listed->is_named |= sighting->is_named;
			listed->permit = MAX(listed->permit, sighting->permit);
			listed->count += sighting->count;
			listed->turn = sighting->turn;
			return;
		}
		if (listed->turn < oldest->turn)
			oldest = listed;
	}
	if (sightings->count < SIGHTINGS_MOST)
		list_add(arena, sightings, *sighting);
	else
		*oldest = *sighting;
}

bool sighting_is_valid(const struct sighting *sighting)
{
	return (unsigned)sighting->kind < SIGHTING_KIND_COUNT && (unsigned)sighting->use < PATH_USE_COUNT &&
	       memchr(sighting->text, '\0', sizeof(sighting->text)) &&
	       (sighting->kind > SIGHTING_READ_ONLY || *sighting->text == '/');
}
