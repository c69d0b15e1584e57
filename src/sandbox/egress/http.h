/*
 * Finds the host that each HTTP/1 request of a connection names, in its Host header or in an absolute URL.
 * Pure. The line with which a request would start decides how the stream is read:
 *
 *   GET / HTTP/1.1    It ends in a version. The request is read strictly: its body is followed, to know where
 *                     the next one starts, and what servers may frame in different ways is refused.
 *   GET /key          It is a request to some servers, and may as well be Redis or RTSP. From here on the
 *                     stream is read loosely: any line may pass, but for one that names another host.
 *   EHLO example.com  It is some other protocol, and nothing more is read. After a request that has not asked
 *                     for another protocol, the stream is read loosely instead.
 *
 * Nothing is held back, so no protocol can stall. A server acts on a line only once it has ended, and the
 * byte that ends a wrong one does not pass.
 */
#pragma once

#include "sandbox/egress/http_line.h"
#include "sandbox/egress/shown.h"

struct http_request {
	bool is_old;      /* its version is not 1.1 */
	bool has_returns; /* its first line ends in CR LF, and not in a bare LF */
	bool has_length, is_chunked;
	uint64_t length;
};

/* Begin with all zeros. */
struct http_reader {
	enum {
		HTTP_FIRST_LINE,
		HTTP_HEADERS,
		HTTP_CHUNK_SIZE,
		HTTP_CHUNK_END,
		HTTP_TRAILERS,
		HTTP_LOOSE
	} state;
	bool stays_http; /* there has been a request, which has asked for no other protocol */
	uint64_t unread; /* of a body or a chunk, before the next line */
	struct http_request request;
	struct http_line line;
};

enum reading http_read(struct http_reader *reader, struct shown *shown, const char *bytes, size_t length);

/* Some servers take the end of the stream for the end of a line, so that has to be checked too. */
enum reading http_read_end(const struct http_reader *reader, struct shown *shown);
