/* For the targets that send a stream to a.test. */
#pragma once

#include <sys/param.h>

#include "sandbox/egress/inspector.h"
#include "tests/fuzz/fuzz.h"

struct verdict {
	enum reading reading, at_end;
	size_t length; /* that had been read by then */
	struct destination_text wrong;
};

static struct verdict read_in_pieces(struct oci_text stream, size_t size)
{
	static const struct destination dialled = { { "a.test" }, { ADDRESS_V4(198, 19, 0, 1), 80 } };
	struct inspector inspector = { .shown.dialled = &dialled };
	struct verdict verdict = { READING_GOES_ON };
	while (verdict.length < stream.length && verdict.reading == READING_GOES_ON) {
		size_t taken = MIN(size, stream.length - verdict.length);
		verdict.reading = inspector_read(&inspector, stream.bytes + verdict.length, taken);
		verdict.length += taken;
	}
	if (verdict.reading == READING_GOES_ON)
		verdict.at_end = inspector_read_end(&inspector);
	verdict.wrong = destination_format(&inspector.shown.wrong);
	return verdict;
}

/* However the stream is cut, the same verdict comes, with the piece that holds the same byte. */
static struct verdict read_stream(struct oci_text stream)
{
	struct verdict exact = read_in_pieces(stream, 1);
	const size_t sizes[] = { 2 + stream.length % 13, stream.length };
	for (size_t i = 0; i < 2; i++) {
		struct verdict other = read_in_pieces(stream, sizes[i]);
		assert(other.reading == exact.reading && other.at_end == exact.at_end);
		assert(other.length >= exact.length && other.length - exact.length <= sizes[i]);
		assert(strcmp(other.wrong.text, exact.wrong.text) == 0);
	}
	return exact;
}

static bool is_refused(struct verdict verdict)
{
	return verdict.reading == READING_WRONG_NAME || verdict.reading == READING_UNREADABLE;
}
