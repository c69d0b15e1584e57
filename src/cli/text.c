#include "cli/text.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* The size in bytes of the printable character at text, or 0. */
static size_t printable_size(const unsigned char *text)
{
	if (*text < 0x80)
		return *text >= ' ' && *text != 0x7f;
	if (*text < 0xc0 || *text >= 0xf8)
		return 0;

	size_t size = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
	uint32_t code = *text & (0x7fU >> size);
	for (size_t i = 1; i < size; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3fU);
	}
	/* Below these lie the overlong forms, and C1. */
	static const uint32_t lowest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	return code < lowest[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? 0 : size;
}

const char *text_escape(struct oci_arena *arena, const char *text)
{
	char *escaped = oci_alloc(arena, strlen(text) + 1, strlen("\\xNN"));
	for (char *out = escaped; *text;) {
		size_t size = printable_size((const unsigned char *)text);
		if (size)
			out = mempcpy(out, text, size);
		else
			out += snprintf(out, sizeof("\\xNN"), "\\x%02x", (unsigned char)*text);
		text += size ? size : 1;
	}
	return escaped;
}

size_t text_length(const char *text)
{
	size_t length = 0;
	for (; *text; text++)
		length += (*text & 0xc0) != 0x80;
	return length;
}
