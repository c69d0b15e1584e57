#include "checkpoint/criu/protobuf.h"

#include <string.h>

enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };
enum { WIRE_BITS = 3, VARINT_MORE = 0x80 };

static void put_bytes(struct protobuf_writer *writer, const void *bytes, size_t length)
{
	if (!length)
		return;
	if (length > writer->room - writer->length) {
		writer->room = 2 * (writer->length + length);
		char *larger = oci_alloc(writer->arena, writer->room, 1);
		writer->bytes = writer->length ? memcpy(larger, writer->bytes, writer->length) : larger;
	}
	memcpy(writer->bytes + writer->length, bytes, length);
	writer->length += length;
}

static void put_varint(struct protobuf_writer *writer, uint64_t value)
{
	for (; value >= VARINT_MORE; value >>= 7)
		put_bytes(writer, &(uint8_t){ (uint8_t)(value | VARINT_MORE) }, 1);
	put_bytes(writer, &(uint8_t){ (uint8_t)value }, 1);
}

static void put_delimited(struct protobuf_writer *writer, unsigned field, const char *bytes, size_t length)
{
	put_varint(writer, field << WIRE_BITS | WIRE_BYTES);
	put_varint(writer, length);
	put_bytes(writer, bytes, length);
}

void protobuf_put_number(struct protobuf_writer *writer, unsigned field, uint64_t value)
{
	put_varint(writer, field << WIRE_BITS | WIRE_VARINT);
	put_varint(writer, value);
}

void protobuf_put_text(struct protobuf_writer *writer, unsigned field, const char *text)
{
	if (text)
		put_delimited(writer, field, text, strlen(text));
}

void protobuf_put_message(struct protobuf_writer *writer, unsigned field,
			  const struct protobuf_writer *message)
{
	put_delimited(writer, field, message->bytes, message->length);
}

static bool take_bytes(struct oci_text *rest, uint64_t length, struct oci_text *taken)
{
	if (length > rest->length)
		return false;
	*taken = (struct oci_text){ rest->bytes, (size_t)length };
	*rest = (struct oci_text){ rest->bytes + length, rest->length - (size_t)length };
	return true;
}

static bool take_varint(struct oci_text *rest, uint64_t *value)
{
	struct oci_text next;
	*value = 0;
	for (unsigned shift = 0; shift < 64 && take_bytes(rest, 1, &next); shift += 7) {
		uint64_t byte = (uint8_t)*next.bytes;
		*value |= (byte & (VARINT_MORE - 1)) << shift;
		if (byte < VARINT_MORE)
			return true;
	}
	return false;
}

bool protobuf_take(struct oci_text *rest, struct protobuf_field *field)
{
	uint64_t key = 0;
	uint64_t length = 0;
	struct oci_text skipped;
	if (!take_varint(rest, &key))
		return false;
	*field = (struct protobuf_field){ .number = key >> WIRE_BITS, .bytes = { "", 0 } };
	switch (key & ((1U << WIRE_BITS) - 1)) {
	case WIRE_VARINT:
		return take_varint(rest, &field->value);
	case WIRE_BYTES:
		return take_varint(rest, &length) && take_bytes(rest, length, &field->bytes);
	case WIRE_FIXED64:
		return take_bytes(rest, sizeof(uint64_t), &skipped);
	case WIRE_FIXED32:
		return take_bytes(rest, sizeof(uint32_t), &skipped);
	default:
		return false;
	}
}
