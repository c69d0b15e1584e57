/* The input is a client's whole stream, and then an extension of a hello whose verdict is known. */
#include "tests/fuzz/stream.h"

static char *put_number(char *to, size_t number)
{
	return mempcpy(to, (const uint8_t[]){ (uint8_t)(number >> 8), (uint8_t)number }, 2);
}

/* The input comes before the name, as the contents of a key share. */
static struct oci_text write_hello(struct oci_arena *arena, struct oci_text input, const char *name)
{
	static const char fields[] = "\3\3thirty-two bytes that are random\0\0\2\x13\1\1\0";
	static const char before_name[] = "\0\0\0\x0b\0\x09\0\0\6";
	size_t extensions = 4 + input.length + sizeof(before_name) - 1 + strlen(name);
	size_t length = sizeof(fields) - 1 + 2 + extensions;
	char *hello = oci_alloc(arena, 4 + length + 1, 1);
	char *to = put_number(put_number(hello, 0x0100), length);
	to = put_number(mempcpy(to, fields, sizeof(fields) - 1), extensions);
	to = mempcpy(put_number(put_number(to, 51), input.length), input.bytes, input.length);
	stpcpy(mempcpy(to, before_name, sizeof(before_name) - 1), name);
	return (struct oci_text){ hello, 4 + length };
}

static enum reading read_in_records(struct oci_arena *arena, struct oci_text hello, size_t size,
				    size_t version)
{
	char *stream = oci_alloc(arena, hello.length, 6);
	char *to = stream;
	for (size_t at = 0; at < hello.length; at += size) {
		size_t length = MIN(size, hello.length - at);
		*to++ = 22;
		to = mempcpy(put_number(put_number(to, version), length), hello.bytes + at, length);
	}
	return read_in_pieces((struct oci_text){ stream, (size_t)(to - stream) }, SIZE_MAX).reading;
}

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	read_stream(input);
	if (input.length < 3 || input.length > 60000)
		return;
	const uint8_t *choice = (const uint8_t *)input.bytes + input.length - 3;
	size_t size = 1U + choice[0];
	size_t version = (size_t)choice[1] << 8 | choice[2];
	assert(read_in_records(arena, write_hello(arena, input, "a.test"), size, version) == READING_DONE);
	assert(read_in_records(arena, write_hello(arena, input, "b.test"), size, version) ==
	       READING_WRONG_NAME);
}
