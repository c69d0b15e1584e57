#include "doctor/mcp/inbox.h"

#include <poll.h>
#include <string.h>

#include "sys/fd.h"

static void receive(struct inbox *inbox, int timeout_ms)
{
	if (inbox->has_ended || inbox->held == INBOX_SIZE || fd_wait(inbox->fd, POLLIN, timeout_ms) == 0)
		return;
	ssize_t length = read(inbox->fd, inbox->bytes + inbox->held, INBOX_SIZE - inbox->held);
	if (length > 0)
		inbox->held += (size_t)length;
	else
		inbox->has_ended = length == 0 || (errno != EAGAIN && errno != EINTR);
}

enum inbox_news inbox_take(struct oci_arena *arena, struct inbox *inbox, struct oci_text *line)
{
	enum inbox_news news = INBOX_LINE;
	const char *end = NULL;
	while (!(end = memchr(inbox->bytes, '\n', inbox->held)) && !inbox->has_ended) {
		if (inbox->held == INBOX_SIZE) {
			news = INBOX_OVERLONG_LINE;
			inbox->held = 0;
		}
		receive(inbox, -1);
	}
	if (!inbox->held && news == INBOX_LINE)
		return INBOX_END;
	size_t length = end ? (size_t)(end - inbox->bytes) + 1 : inbox->held;
	*line = (struct oci_text){ oci_copy(arena, inbox->bytes, length), length };
	inbox->held -= length;
	memmove(inbox->bytes, inbox->bytes + length, inbox->held);
	return news;
}

bool inbox_has(struct inbox *inbox, bool (*matches)(struct oci_text line, const void *context),
	       const void *context)
{
	receive(inbox, 0);
	const char *last = inbox->bytes + inbox->held;
	for (const char *at = inbox->bytes, *end = NULL; (end = memchr(at, '\n', (size_t)(last - at)));
	     at = end + 1)
		if (matches((struct oci_text){ at, (size_t)(end - at) }, context))
			return true;
	return false;
}
