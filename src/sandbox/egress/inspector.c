#include "sandbox/egress/inspector.h"

/* No stream gets past its first few bytes with both readers, so at most one of them can refuse it. */
enum reading inspector_read(struct inspector *inspector, const char *bytes, size_t length)
{
	struct shown *shown = &inspector->shown;
	if (inspector->as_tls == READING_GOES_ON)
		inspector->as_tls = tls_read(&inspector->tls, shown, (const uint8_t *)bytes, length);
	if (inspector->as_http == READING_GOES_ON)
		inspector->as_http = http_read(&inspector->http, shown, bytes, length);
	bool has_http_refused = inspector->as_http != READING_GOES_ON && inspector->as_http != READING_DONE;
	return has_http_refused || inspector->as_tls == READING_DONE ? inspector->as_http : inspector->as_tls;
}

enum reading inspector_read_end(struct inspector *inspector)
{
	if (inspector->as_http != READING_GOES_ON)
		return READING_DONE;
	return http_read_end(&inspector->http, &inspector->shown);
}

void inspector_close(struct inspector *inspector)
{
	inspector->as_tls = inspector->as_http = READING_DONE;
}
