#include "guest/wire/buffer.h"

#include <stdlib.h>
#include <string.h>

#include "libocispec/arena.h"

/* With room for twice the contents, each byte is moved only a few times on average. */
static void make_room(struct buffer *buffer, size_t length)
{
	size_t room = 2 * (buffer->length + length);
	char *memory = malloc(room);
	if (!memory)
		oci_out_of_memory();
	if (buffer->length)
		memcpy(memory, buffer_front(buffer), buffer->length);
	free(buffer->memory);
	*buffer = (struct buffer){ memory, room, 0, buffer->length };
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
	if (!length)
		return;
	if (length > buffer->room - buffer->start - buffer->length)
		make_room(buffer, length);
	memcpy(buffer->memory + buffer->start + buffer->length, bytes, length);
	buffer->length += length;
}

const char *buffer_front(const struct buffer *buffer)
{
	return buffer->memory + buffer->start;
}

void buffer_drop(struct buffer *buffer, size_t length)
{
	buffer->start += length;
	buffer->length -= length;
	if (!buffer->length)
		buffer_clear(buffer);
}

void buffer_clear(struct buffer *buffer)
{
	free(buffer->memory);
	*buffer = (struct buffer){ 0 };
}
