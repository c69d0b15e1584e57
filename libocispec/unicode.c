#include "libocispec/unicode.h"

#include <stdio.h>
#include <string.h>

/* The length of a multi-byte character, which its first byte gives. */
static size_t sequence_length(unsigned char first)
{
	if (first < 0xe0)
		return 2;
	return first < 0xf0 ? 3 : 4;
}

size_t oci_unicode_decode(const char *text, size_t length, uint32_t *code)
{
	/* A code below these would fit a shorter sequence, and UTF-8 forbids the longer one. */
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	*code = bytes[0];
	if (*code < 0x80)
		return 1;
	if (*code < 0xc0 || *code >= 0xf8)
		return 0;

	size_t size = sequence_length(bytes[0]);
	if (size > length)
		return 0;
	*code &= 0x7fU >> size;
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3fU);
	}
	bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
	return *code < smallest[size] || *code > 0x10ffff || surrogate ? 0 : size;
}

/* Returns 8 if text starts with eight ASCII bytes, or 0. A config is nearly all ASCII, so this saves time. */
static size_t ascii_word(const char *text, size_t length)
{
	uint64_t word = 0;
	if (length < sizeof(word))
		return 0;
	memcpy(&word, text, sizeof(word));
	return word & UINT64_C(0x8080808080808080) ? 0 : sizeof(word);
}

bool oci_unicode_valid(const char *text, size_t length)
{
	for (size_t at = 0; at < length;) {
		uint32_t code = 0;
		size_t size = ascii_word(text + at, length - at);
		if (!size)
			size = oci_unicode_decode(text + at, length - at, &code);
		if (!size)
			return false;
		at += size;
	}
	return true;
}

static char short_escape(uint32_t code)
{
	switch (code) {
	case '"':
		return '"';
	case '\\':
		return '\\';
	case '\n':
		return 'n';
	case '\r':
		return 'r';
	case '\t':
		return 't';
	default:
		return 0;
	}
}

/* C0, DEL, C1, and the two separators that some readers take for the end of a line. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x2028 || code == 0x2029;
}

size_t oci_unicode_escape(const char *text, size_t length, char escaped[static OCI_ESCAPE_SIZE])
{
	uint32_t code = 0;
	size_t size = oci_unicode_decode(text, length, &code);
	if (!size) {
		snprintf(escaped, OCI_ESCAPE_SIZE, "\\ufffd");
		return 1;
	}

	if (short_escape(code)) {
		snprintf(escaped, OCI_ESCAPE_SIZE, "\\%c", short_escape(code));
	} else if (is_control(code)) {
		snprintf(escaped, OCI_ESCAPE_SIZE, "\\u%04x", (uint16_t)code);
	} else {
		memcpy(escaped, text, size);
		escaped[size] = '\0';
	}
	return size;
}

const char *oci_unicode_quote(const char *text, size_t length, char quoted[static OCI_QUOTE_SIZE])
{
	size_t at = 0;
	size_t used = 0;
	quoted[used++] = '"';
	while (at < length && used + OCI_ESCAPE_SIZE + sizeof("...\"") <= OCI_QUOTE_SIZE) {
		at += oci_unicode_escape(text + at, length - at, quoted + used);
		used += strlen(quoted + used);
	}
	snprintf(quoted + used, OCI_QUOTE_SIZE - used, "%s\"", at < length ? "..." : "");
	return quoted;
}
