#include "sys/text/escape.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "libocispec/unicode.h"

/* The size in bytes of the printable character at text, or 0. */
static size_t printable_size(const char *text)
{
	uint32_t code = 0;
	size_t size = oci_unicode_decode(text, strnlen(text, 4), &code);
	bool control = code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029;
	bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	bool marks_direction = code == 0x61c || code == 0x200e || code == 0x200f;
	/* Tag characters spell out ASCII that a model reads and a person does not see. */
	bool is_unseen =
		code == 0x200b || code == 0x2060 || code == 0xfeff || (code >= 0xe0000 && code <= 0xe007f);
	return control || reorders || marks_direction || is_unseen ? 0 : size;
}

const char *text_escape(struct oci_arena *arena, const char *text)
{
	char *escaped = oci_alloc(arena, strlen(text) + 1, strlen("\\xNN"));
	for (char *out = escaped; *text;) {
		size_t size = printable_size(text);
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
