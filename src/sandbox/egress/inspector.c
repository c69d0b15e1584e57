#include "sandbox/egress/inspector.h"

enum reading inspector_read(struct inspector *inspector, const char *bytes, size_t length)
{
	if (inspector->protocol == INSPECTING_NO_MORE)
		return READING_DONE;
	if (!length)
		return READING_GOES_ON;
	if (inspector->protocol == INSPECTING_NOTHING_YET)
		inspector->protocol = tls_may_start_with((uint8_t)*bytes) ? INSPECTING_TLS : INSPECTING_HTTP;
	enum reading reading =
		inspector->protocol == INSPECTING_TLS
			? tls_read(&inspector->tls, &inspector->shown, (const uint8_t *)bytes, length)
			: http_read(&inspector->http, &inspector->shown, bytes, length);
	if (reading == READING_DONE)
		inspector_close(inspector);
	return reading;
}

void inspector_close(struct inspector *inspector)
{
	tls_close(&inspector->tls);
	inspector->protocol = INSPECTING_NO_MORE;
}
