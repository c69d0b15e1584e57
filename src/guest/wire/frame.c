#include "guest/wire/frame.h"

#include <string.h>

static const size_t payload_lengths[FRAME_TYPE_COUNT] = {
	[FRAME_SPEC] = sizeof(struct frame_limits),
	[FRAME_RUN] = sizeof(struct frame_order),
	[FRAME_FAILED] = sizeof(struct error),
	[FRAME_SIGNAL] = sizeof(uint32_t),
	[FRAME_RESIZE] = sizeof(struct winsize),
	[FRAME_ENDED] = sizeof(struct frame_ending),
	[FRAME_CONNECT] = sizeof(struct frame_connection),
	[FRAME_END] = sizeof(uint32_t),
	[FRAME_CREDIT] = sizeof(uint32_t),
};

static bool carries_bytes(uint32_t type)
{
	return type == FRAME_TEXT || type == FRAME_DATA;
}

static bool is_valid(struct frame_header header)
{
	if (header.type < FRAME_AWAKE || header.type >= FRAME_TYPE_COUNT)
		return false;
	if (carries_bytes(header.type))
		return header.length > 0 && header.length <= FRAME_LONGEST_PAYLOAD;
	return header.length == payload_lengths[header.type];
}

ssize_t frame_parse(const char *bytes, size_t length, struct frame *frame)
{
	struct frame_header header;
	if (length < sizeof(header))
		return 0;
	memcpy(&header, bytes, sizeof(header));
	if (!is_valid(header))
		return -1;
	if (length - sizeof(header) < header.length)
		return 0;
	frame->type = (enum frame_type)header.type;
	frame->id = header.id;
	frame->bytes = bytes + sizeof(header);
	frame->length = header.length;
	if (!carries_bytes(header.type))
		memcpy(&frame->error, frame->bytes, frame->length);
	return (ssize_t)(sizeof(header) + header.length);
}

_Static_assert(offsetof(struct frame, error) + sizeof(struct error) == sizeof(struct frame),
	       "an error is the largest payload that is copied");
