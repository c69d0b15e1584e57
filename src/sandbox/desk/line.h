/* The one line that a client sends the desk: see protocol/desk.h. Pure. */
#pragma once

#include "container/state/request_log.h"

struct desk_line {
	const char *fault;             /* a sentence, if the line is refused */
	struct logged_request request; /* in plain text. Its kind is null if the line asks for the status */
};

/* The bytes do not include the newline. */
struct desk_line desk_line_parse(struct oci_arena *arena, const char *bytes, size_t length);
