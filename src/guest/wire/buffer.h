/* A queue of bytes that takes memory only while it holds some. A zeroed one is empty. Its user bounds it. */
#pragma once

#include <stddef.h>

struct buffer {
	char *memory;
	size_t room;
	size_t start, length; /* of what it holds */
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);

/* The buffer must not be empty. */
const char *buffer_front(const struct buffer *buffer);

/* Removes length bytes from the front. */
void buffer_drop(struct buffer *buffer, size_t length);

void buffer_clear(struct buffer *buffer);
