#include "sandbox/egress/http.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "sys/text/number.h"

/* Some servers take each of these between the words of a request. */
#define BLANKS " \t\v\f\r"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
#define TOKEN LETTERS DIGITS "!#$%&'*+-.^_`|~"

enum { LINE_ROOM = HTTP_LINE_START + HTTP_LINE_END };

static bool is_blank(char byte)
{
	return byte && strchr(BLANKS, byte);
}

/* A zero byte would hide the rest from the string functions, so it is kept as another that no name has. */
static void append_byte(struct http_reader *reader, char byte)
{
	char last = reader->length ? reader->line[reader->length - 1] : ' ';
	reader->has_inner_return |= last == '\r';
	/* No run of blanks may push the host or the version out of what is kept of a request line. */
	if (reader->state == HTTP_REQUEST_LINE && is_blank(byte) && is_blank(last) &&
	    (byte != '\r' || !reader->length))
		return;
	if (reader->state == HTTP_REQUEST_LINE && byte == '\r' && is_blank(last))
		reader->length--;
	if (reader->length == LINE_ROOM) {
		memmove(reader->line + HTTP_LINE_START, reader->line + HTTP_LINE_START + 1,
			HTTP_LINE_END - 1);
		reader->length--;
		reader->is_cut = true;
	}
	reader->line[reader->length++] = byte ? byte : '\x7f';
}

/* CONNECT names a host alone, and a request to a proxy names it in a URL. */
static enum reading check_target(struct shown *shown, const char *target, bool is_connect,
				 const char *kept_end)
{
	size_t scheme = strspn(target, LETTERS DIGITS "+-.");
	if (!is_connect && (*target == '/' || *target == '*'))
		return READING_GOES_ON;
	if (!is_connect && strncmp(target + scheme, "://", 3) != 0)
		return target[scheme] == ':' || target + scheme >= kept_end ? READING_UNREADABLE
									    : READING_GOES_ON;
	const char *host = is_connect ? target : target + scheme + 3;
	size_t length = strcspn(host, "/?#" BLANKS);
	return host + length >= kept_end ? READING_UNREADABLE : shown_check(shown, host, length);
}

static enum reading read_request_line(struct http_reader *reader, struct shown *shown, const char *line)
{
	if (!*line)
		return READING_GOES_ON;
	const char *target = line + strspn(line, TOKEN);
	const char *version = line + strlen(line);
	while (version > line && !is_blank(version[-1]))
		version--;
	bool has_words = is_blank(*target) || (reader->is_cut && target >= line + HTTP_LINE_START);
	bool has_version = has_words && strncasecmp(version, "HTTP/", 5) == 0;
	/* The oldest form has no version, and no headers. Other protocols have a GET too, but no URL after
	 * it. */
	bool is_oldest = strncmp(line, "GET ", 4) == 0 && strstr(line, "://");
	if (!has_version && !is_oldest)
		return reader->is_certain ? READING_UNREADABLE : READING_DONE;
	if (strcmp(line, "PRI * HTTP/2.0") == 0)
		return READING_DONE; /* HTTP/2 without TLS, whose compressed headers are not read */
	if (reader->has_inner_return || !is_blank(*target))
		return READING_UNREADABLE;

	bool is_connect = strncasecmp(line, "CONNECT", 7) == 0 && target == line + 7;
	enum reading reading = check_target(shown, target + 1, is_connect,
					    line + (reader->is_cut ? HTTP_LINE_START : LINE_ROOM + 1));
	reader->state = has_version ? HTTP_HEADERS : HTTP_REQUEST_LINE;
	reader->is_certain = has_version && !is_connect;
	reader->is_old = strcmp(version, "HTTP/1.1") != 0;
	reader->has_length = reader->is_chunked = false;
	reader->body_length = 0;
	return reading;
}

static enum reading read_framing(struct http_reader *reader, bool is_length, const char *value)
{
	uint64_t length = 0;
	if (!is_length) {
		bool is_plain = strcasecmp(value, "chunked") == 0 && !reader->is_chunked && !reader->is_old;
		reader->is_chunked = true;
		return is_plain && !reader->has_length ? READING_GOES_ON : READING_UNREADABLE;
	}
	if (!number_parse(value, INT64_MAX, &length) || reader->is_chunked ||
	    (reader->has_length && length != reader->body_length))
		return READING_UNREADABLE;
	reader->has_length = true;
	reader->body_length = length;
	return READING_GOES_ON;
}

static enum reading read_header(struct http_reader *reader, struct shown *shown, char *line)
{
	size_t length = strspn(line, TOKEN);
	if (!length || line[length] != ':' || reader->has_inner_return)
		return READING_UNREADABLE;
	line[length] = '\0';
	const char *value = line + length + 1 + strspn(line + length + 1, " \t");
	bool is_host = strcasecmp(line, "Host") == 0;
	bool is_length = strcasecmp(line, "Content-Length") == 0;
	if (strcasecmp(line, "Upgrade") == 0)
		reader->is_certain = false;
	if (!is_host && !is_length && strcasecmp(line, "Transfer-Encoding") != 0)
		return READING_GOES_ON;
	if (reader->is_cut)
		return READING_UNREADABLE;
	if (!is_host)
		return reader->state == HTTP_HEADERS ? read_framing(reader, is_length, value)
						     : READING_UNREADABLE;
	return *value ? shown_check(shown, value, strlen(value)) : READING_GOES_ON;
}

static enum reading read_chunk_size(struct http_reader *reader, const char *line)
{
	enum { MOST_DIGITS = 15 };
	size_t digits = strspn(line, DIGITS "abcdefABCDEF");
	if (!digits || digits > MOST_DIGITS || (line[digits] && line[digits] != ';') ||
	    reader->has_inner_return)
		return READING_UNREADABLE;
	reader->unread = strtoull(line, NULL, 16);
	reader->state = reader->unread ? HTTP_CHUNK_END : HTTP_TRAILERS;
	return READING_GOES_ON;
}

static enum reading read_line(struct http_reader *reader, struct shown *shown)
{
	char *line = reader->line;
	size_t length = reader->length;
	bool has_return = length && line[length - 1] == '\r';
	bool is_empty = length == (has_return ? 1U : 0U);
	while (length && is_blank(line[length - 1]))
		length--;
	line[length] = '\0';

	if (reader->state == HTTP_REQUEST_LINE)
		return read_request_line(reader, shown, line);
	if (reader->state == HTTP_CHUNK_SIZE)
		return has_return ? read_chunk_size(reader, line) : READING_UNREADABLE;
	if (reader->state == HTTP_CHUNK_END) {
		reader->state = HTTP_CHUNK_SIZE;
		return is_empty && has_return ? READING_GOES_ON : READING_UNREADABLE;
	}
	if (!is_empty)
		return read_header(reader, shown, line);
	bool has_chunks = reader->state == HTTP_HEADERS && reader->is_chunked;
	reader->unread = reader->body_length;
	reader->state = has_chunks ? HTTP_CHUNK_SIZE : HTTP_REQUEST_LINE;
	return READING_GOES_ON;
}

/* Binary data shows at its first byte, and need not be searched for the end of a line. */
static bool is_other_protocol(const struct http_reader *reader, char byte)
{
	bool starts_line = reader->state == HTTP_REQUEST_LINE && !reader->length;
	return starts_line && !reader->is_certain && byte != '\n' && !is_blank(byte) &&
	       (!byte || !strchr(TOKEN, byte));
}

/* Passes over the middle of a long line that can only be a request's first, or no HTTP at all. */
static size_t skip_middle(struct http_reader *reader, const char *bytes, size_t length)
{
	const char *newline = memchr(bytes, '\n', length);
	size_t end = newline ? (size_t)(newline - bytes) : length;
	size_t kept = 0;
	for (; end && kept < HTTP_LINE_END; end--)
		kept += !is_blank(bytes[end - 1]);
	reader->has_inner_return |= memchr(bytes, '\r', end) != NULL;
	return end;
}

enum reading http_read(struct http_reader *reader, struct shown *shown, const char *bytes, size_t length)
{
	bool has_skipped = false;
	for (const char *end = bytes + length; bytes < end;) {
		if (reader->unread) {
			size_t skipped = (size_t)MIN(reader->unread, (uint64_t)(end - bytes));
			reader->unread -= skipped;
			bytes += skipped;
			continue;
		}
		if (is_other_protocol(reader, *bytes))
			return READING_DONE;
		if (reader->is_cut && !has_skipped) {
			bytes += skip_middle(reader, bytes, (size_t)(end - bytes));
			has_skipped = true;
		}
		char byte = *bytes++;
		if (byte != '\n') {
			append_byte(reader, byte);
			continue;
		}
		enum reading reading = read_line(reader, shown);
		if (reading != READING_GOES_ON)
			return reading;
		reader->length = 0;
		reader->is_cut = reader->has_inner_return = has_skipped = false;
	}
	return READING_GOES_ON;
}
