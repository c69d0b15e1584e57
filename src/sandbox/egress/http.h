/*
 * Finds the host that each HTTP/1 request of a connection names, in its Host header or in an absolute URL. It
 * follows the bodies, to know where the next request starts, and refuses what servers may frame in different
 * ways. A stream whose first line is no request is some other protocol. Pure.
 *
 * Nothing is held back, so no protocol can stall. A server acts on a line only once it has ended, and the
 * bytes that end a wrong one do not pass.
 */
#pragma once

#include "sandbox/egress/shown.h"

/* Of a longer line, only the start and the end are kept. */
enum { HTTP_LINE_START = 1024, HTTP_LINE_END = 32 };

/* Begin with all zeros. */
struct http_reader {
	enum { HTTP_REQUEST_LINE, HTTP_HEADERS, HTTP_CHUNK_SIZE, HTTP_CHUNK_END, HTTP_TRAILERS } state;
	bool is_certain; /* that a request comes next: there has been one, which has asked for no other
			    protocol */
	uint64_t unread; /* of a body or a chunk, before the next line */

	/* About the request whose headers are arriving. */
	bool is_old, has_length, is_chunked;
	uint64_t body_length;

	char line[HTTP_LINE_START + HTTP_LINE_END + 1];
	size_t length;
	bool is_cut;
	bool has_inner_return; /* the line has a carriage return that does not end it */
};

enum reading http_read(struct http_reader *reader, struct shown *shown, const char *bytes, size_t length);
