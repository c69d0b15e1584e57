/* The input is a client's whole stream, and then a part of requests whose verdicts are known. */
#include "tests/fuzz/stream.h"

#define POST "POST / HTTP/1.1\r\nHost: a.test\r\n"

static struct verdict read_between(struct oci_arena *arena, const char *before, struct oci_text input,
				   const char *after)
{
	size_t length = strlen(before) + input.length + strlen(after);
	char *stream = oci_alloc(arena, length + 1, 1);
	stpcpy(mempcpy(stpcpy(stream, before), input.bytes, input.length), after);
	return read_in_pieces((struct oci_text){ stream, length }, length);
}

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	read_stream(input);

	/* Any body passes, and the request after it is still read. */
	const char *head = oci_format(arena, POST "Content-Length: %zu\r\n\r\n", input.length);
	struct verdict verdict = read_between(arena, head, input, "GET http://b.test/ HTTP/1.1");
	assert(verdict.reading == READING_GOES_ON && verdict.at_end == READING_WRONG_NAME);

	/* No target and no header can hide the Host that follows it. */
	const char *newline = memchr(input.bytes, '\n', input.length);
	if (newline)
		input.length = (size_t)(newline - input.bytes);
	assert(is_refused(read_between(arena, "GET ", input, " HTTP/1.1\r\nHost: b.test\r\n")));
	assert(is_refused(read_between(arena, POST "X", input, "\r\nHost: b.test\r\n")));
}
