#include "sandbox/why/observer.h"

#include <string.h>

void observer_note(struct observer *observer, struct sighting sighting, const char *text)
{
	size_t length = strlen(text);
	if (length > SIGHTING_LONGEST)
		return;
	memcpy(sighting.text, text, length + 1);
	sighting.count = 1;
	sighting.turn = ++observer->turn;
	sightings_add(&observer->lasting, &observer->seen, &sighting);
}

const char *observer_proc_path(const struct observer *observer, const char *entry)
{
	return oci_format(observer->arena, "%u/%s", observer->notice->call.pid, entry);
}
