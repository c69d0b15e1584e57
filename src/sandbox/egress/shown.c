#include "sandbox/egress/shown.h"

#include <string.h>

#include "sandbox/network/layout.h"

enum reading shown_check(struct shown *shown, const char *bytes, size_t length)
{
	const struct destination *dialled = shown->dialled;
	struct destination named;
	if (!destination_parse(bytes, length, &named))
		return READING_UNREADABLE;
	bool is_stand_in = !*named.name.text && layout_number(named.endpoint.address) &&
			   address_equals(named.endpoint.address, dialled->endpoint.address);
	if (is_stand_in || strcmp(named.name.text, dialled->name.text) == 0)
		return READING_GOES_ON;
	shown->wrong = named;
	shown->wrong.endpoint.port = dialled->endpoint.port;
	return READING_WRONG_NAME;
}
