/* The lines that an MCP client has sent, of which those that wait their turn can be looked through. */
#pragma once

#include "libocispec/document.h"

enum { INBOX_SIZE = 256 * 1024 };

struct inbox {
	int fd;
	bool has_ended;
	size_t held;
	char bytes[INBOX_SIZE];
};

enum inbox_news { INBOX_LINE, INBOX_OVERLONG_LINE, INBOX_END };

/* Waits for the next line. One that does not fit is thrown away. */
enum inbox_news inbox_take(struct oci_arena *arena, struct inbox *inbox, struct oci_text *line);

/* Whether a line that has arrived, and has not been taken, matches. It does not wait. */
bool inbox_has(struct inbox *inbox, bool (*matches)(struct oci_text line, const void *context),
	       const void *context);
