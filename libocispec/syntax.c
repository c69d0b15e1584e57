#include "libocispec/syntax.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "libocispec/unicode.h"

enum { END = -1 };

static int byte_at(struct oci_text text, size_t offset)
{
	return offset < text.length ? (unsigned char)text.bytes[offset] : END;
}

static bool is_one_of(int byte, const char *set)
{
	return byte > 0 && strchr(set, byte);
}

static bool is_digit(int byte)
{
	return byte >= '0' && byte <= '9';
}

static bool has_at(struct oci_text text, size_t offset, const char *part)
{
	return text.length - offset >= strlen(part) && memcmp(text.bytes + offset, part, strlen(part)) == 0;
}

static size_t skip_space(struct oci_text text, size_t offset)
{
	while (is_one_of(byte_at(text, offset), " \t\r\n"))
		offset++;
	return offset;
}

int oci_syntax_fail(struct oci_text text, size_t offset, struct oci_error *error, const char *format, ...)
{
	error->line = 1;
	error->column = 1;
	for (size_t i = 0; i < offset; i++) {
		if (text.bytes[i] == '\n') {
			error->line++;
			error->column = 1;
		} else if ((text.bytes[i] & 0xc0) != 0x80) {
			error->column++; /* in characters, as an editor counts */
		}
	}

	va_list args;
	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
	return -1;
}

static __attribute__((format(printf, 2, 3))) int fail_whole(struct oci_error *error, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
	return -1;
}

/* Shows only visible ASCII as itself: a no-break space or a curly quote would pass for the real thing. */
static const char *describe(struct oci_text text, size_t offset, char buffer[static OCI_QUOTE_SIZE])
{
	int first = byte_at(text, offset);
	if (first == END)
		return "the end of the file";
	if (first == '"')
		return "a string";
	if (first == '\'')
		return "a single quote";

	size_t length = 0;
	for (int byte = first; byte > ' ' && byte < 0x7f && !is_one_of(byte, "{}[]:,\"");)
		byte = byte_at(text, offset + ++length);
	if (first > ' ' && first < 0x7f)
		return oci_unicode_quote(text.bytes + offset, length ? length : 1, buffer);

	uint32_t code = 0;
	if (oci_unicode_decode(text.bytes + offset, text.length - offset, &code))
		snprintf(buffer, OCI_QUOTE_SIZE, "%s U+%04X",
			 code >= 0x2018 && code <= 0x201f ? "the curly quote" : "the character", code);
	else
		snprintf(buffer, OCI_QUOTE_SIZE, "the byte 0x%02X, which is not UTF-8", (unsigned)first);
	return buffer;
}

static int fail_expected(struct oci_text text, size_t offset, const char *expected, struct oci_error *error)
{
	if (has_at(text, offset, "//") || has_at(text, offset, "/*") || has_at(text, offset, "#"))
		return oci_syntax_fail(text, offset, error, "JSON does not allow comments");

	char buffer[OCI_QUOTE_SIZE];
	return oci_syntax_fail(text, offset, error, "expected %s, found %s", expected,
			       describe(text, offset, buffer));
}

/* The length of the escape at offset, or 0 if JSON has no such escape. */
static size_t escape_length(struct oci_text text, size_t offset)
{
	if (byte_at(text, offset + 1) != 'u')
		return is_one_of(byte_at(text, offset + 1), "\"\\/bfnrt") ? 2 : 0;
	for (size_t i = 2; i < 6; i++)
		if (!is_one_of(byte_at(text, offset + i), "0123456789abcdefABCDEF"))
			return 0;
	return 6;
}

/*
 * A string is allowed at start, so the parser must have stopped at a fault inside it. This finds the fault.
 */
static int fail_string(struct oci_text text, size_t start, struct oci_error *error)
{
	for (size_t at = start + 1; at < text.length;) {
		int byte = byte_at(text, at);
		if (byte == '\n' || byte == '\r')
			return oci_syntax_fail(text, start, error, "this string is not closed on its line");
		if (byte < ' ')
			return oci_syntax_fail(text, at, error,
					       "a control character in a string must be written as \\u%04x",
					       (unsigned)byte);
		size_t length = byte == '\\' ? escape_length(text, at) : 1;
		if (!length)
			return oci_syntax_fail(text, at, error,
					       "invalid escape in a string; a backslash is written as \\\\");
		at += length;
	}
	return oci_syntax_fail(text, start, error, "the file ends inside this string");
}

static int fail_token(struct oci_text text, size_t offset, const char *expected, struct oci_error *error)
{
	if (byte_at(text, offset) == '"')
		return fail_string(text, offset, error);
	return fail_expected(text, offset, expected, error);
}

static int fail_value(struct oci_text text, size_t offset, struct oci_error *error)
{
	/*
	 * The parser accepts a number only once something follows it, so here the number itself may be fine.
	 */
	size_t end = offset;
	while (is_digit(byte_at(text, end)))
		end++;
	if (end > offset && end == text.length)
		return fail_expected(text, end, "the rest of the document", error);
	return fail_token(text, offset, "a value", error);
}

static int fail_key(struct oci_text text, size_t offset, struct oci_error *error)
{
	return fail_token(text, offset, "a key in double quotes", error);
}

static int fail_after_value(struct oci_text text, size_t offset, bool in_object, struct oci_error *error)
{
	if (text.bytes[offset - 1] == '0' && is_digit(byte_at(text, offset)))
		return oci_syntax_fail(text, offset - 1, error,
				       "a number cannot have a leading zero; write it in decimal");

	size_t comma = skip_space(text, offset);
	if (byte_at(text, comma) != ',')
		return fail_expected(text, comma, in_object ? "\",\" or \"}\"" : "\",\" or \"]\"", error);

	size_t next = skip_space(text, comma + 1);
	if (byte_at(text, next) == (in_object ? '}' : ']'))
		return oci_syntax_fail(text, comma, error, "JSON does not allow a trailing comma");
	return in_object ? fail_key(text, next, error) : fail_value(text, next, error);
}

int oci_syntax_explain(struct oci_text text, size_t offset, enum oci_place place, struct oci_error *error)
{
	size_t next = skip_space(text, offset);
	switch (place) {
	case OCI_OBJECT_START:
		return fail_key(text, next, error);
	case OCI_ARRAY_START:
		return fail_value(text, next, error);
	case OCI_AFTER_KEY:
		if (byte_at(text, next) != ':')
			return fail_expected(text, next, "\":\"", error);
		return fail_value(text, skip_space(text, next + 1), error);
	case OCI_AFTER_MEMBER:
	case OCI_AFTER_ITEM:
		break;
	}
	return fail_after_value(text, offset, place == OCI_AFTER_MEMBER, error);
}

/* A document starts with ASCII, which wider encodings pad with zero bytes. */
static const char *wide_encoding(struct oci_text text)
{
	if (text.length < 4)
		return NULL;
	const char *b = text.bytes;
	bool little_endian_32 = b[0] && !b[2] && !b[3] && (!b[1] || has_at(text, 0, "\xff\xfe"));
	bool big_endian_32 = !b[0] && !b[1] && b[3];
	if (little_endian_32 || big_endian_32)
		return "UTF-32";
	if (has_at(text, 0, "\xff\xfe") || has_at(text, 0, "\xfe\xff") || !b[0] != !b[1])
		return "UTF-16";
	return NULL;
}

int oci_syntax_check_start(struct oci_text *text, struct oci_error *error)
{
	if (text->length > OCI_MAX_SIZE)
		return fail_whole(error, "the file is larger than the limit of %d MiB", OCI_MAX_SIZE >> 20);
	const char *encoding = wide_encoding(*text);
	if (encoding)
		return fail_whole(error, "the file is in %s; save it as UTF-8", encoding);
	if (has_at(*text, 0, "\xef\xbb\xbf"))
		*text = (struct oci_text){ text->bytes + 3, text->length - 3 };

	size_t start = skip_space(*text, 0);
	if (start == text->length)
		return fail_whole(error, "the file is empty");
	return byte_at(*text, start) == '{' ? 0 : fail_expected(*text, start, "a JSON object", error);
}

int oci_syntax_check_end(struct oci_text text, size_t offset, struct oci_error *error)
{
	size_t rest = skip_space(text, offset);
	return rest == text.length ? 0 : fail_expected(text, rest, "nothing after the document", error);
}
