#include "sandbox/egress/http.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "sys/text/number.h"

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LETTERS_AND_DIGITS CAPITALS "abcdefghijklmnopqrstuvwxyz0123456789"
#define TOKEN LETTERS_AND_DIGITS "!#$%&'*+-.^_`|~"

/* This is twice what Go's server takes, which is far more than others do. */
enum { LONGEST_FIRST_LINE = 2 << 20 };

static bool has_method(const struct http_line *line, const char *method)
{
	size_t length = strlen(method);
	return strncmp(line->text, method, length) == 0 && line->text[length] == ' ';
}

static bool has_version(const struct http_line *line)
{
	return line->words > 1 && strncasecmp(line->last_word, "HTTP/", strlen("HTTP/")) == 0;
}

/* All that follows the method. */
static const char *target_of(const struct http_line *line)
{
	const char *space = strchr(line->text, ' ');
	return space ? space + 1 : "";
}

static bool has_path(const struct http_line *line)
{
	return *target_of(line) == '/' || *target_of(line) == '*';
}

/* Where the host starts in a URL, or after CONNECT; or null. NATS has a CONNECT too, which takes JSON. */
static const char *find_host(const struct http_line *line)
{
	const char *target = target_of(line);
	const char *after_scheme = target + strspn(target, LETTERS_AND_DIGITS "+-.");
	if (has_method(line, "CONNECT"))
		return has_path(line) || *target == '{' ? NULL : target;
	return strncmp(after_scheme, "://", strlen("://")) == 0 ? after_scheme + strlen("://") : NULL;
}

/* The oldest requests have no version. Their methods are in capitals, unlike the commands of memcached. */
static bool may_be_request(const struct http_line *line)
{
	bool has_capitals = line->text[strspn(line->text, CAPITALS "-_")] == ' ';
	return has_version(line) || has_method(line, "GET") ||
	       (has_capitals && (has_path(line) || find_host(line)));
}

static enum reading check_target(const struct http_line *line, struct shown *shown)
{
	const char *host = find_host(line);
	/* A scheme can be so long that the host after it has not been kept. */
	if (!host)
		return line->is_cut && has_method(line, "GET") && !has_path(line) ? READING_UNREADABLE
										  : READING_GOES_ON;
	size_t length = strcspn(host, "/?# ");
	/* Some servers allow blanks in a URL, so that "http://allowed @other/" names the other. */
	bool may_go_on = host[length] == ' ' ? line->words > 3 : !host[length] && line->is_cut;
	return may_go_on ? READING_UNREADABLE : shown_check(shown, host, length);
}

static enum reading leave_http(struct http_reader *reader)
{
	reader->state = HTTP_LOOSE;
	return reader->stays_http ? READING_GOES_ON : READING_DONE;
}

static enum reading read_first_line(struct http_reader *reader, struct shown *shown)
{
	const struct http_line *line = &reader->line;
	if (!line->words)
		return READING_GOES_ON;
	if (!may_be_request(line))
		return leave_http(reader);
	if (!has_version(line)) {
		reader->state = HTTP_LOOSE;
		return check_target(line, shown);
	}
	if (!has_path(line) && !find_host(line))
		return READING_UNREADABLE;
	reader->state = HTTP_HEADERS;
	/* PRI starts HTTP/2 without TLS, whose compressed headers are not read. */
	reader->stays_http = !has_method(line, "CONNECT") && !has_method(line, "PRI");
	reader->request = (struct http_request){
		.is_old = strcmp(line->last_word, "HTTP/1.1") != 0,
		.has_returns = line->last_byte == '\r',
	};
	return check_target(line, shown);
}

/* The value, if the line is this header; or null. */
static const char *value_of(const struct http_line *line, const char *name)
{
	if (strncasecmp(line->text, name, strlen(name)) != 0)
		return NULL;
	const char *colon = line->text + strlen(name);
	colon += *colon == ' ';
	return *colon == ':' ? colon + 1 + (colon[1] == ' ') : NULL;
}

static bool take_length(struct http_request *request, const char *value)
{
	uint64_t length = 0;
	if (!number_parse(value, INT64_MAX, &length) || request->is_chunked ||
	    (request->has_length && length != request->length))
		return false;
	request->has_length = true;
	request->length = length;
	return true;
}

static bool take_encoding(struct http_request *request, const char *value)
{
	if (strcasecmp(value, "chunked") != 0 || request->is_chunked || request->has_length ||
	    request->is_old)
		return false;
	request->is_chunked = true;
	return true;
}

static enum reading read_header(struct http_reader *reader, struct shown *shown)
{
	const struct http_line *line = &reader->line;
	size_t name_length = strspn(line->text, TOKEN);
	if (line->is_indented || !name_length || line->text[name_length] != ':')
		return READING_UNREADABLE;
	if (value_of(line, "Upgrade"))
		reader->stays_http = false;

	const char *host = value_of(line, "Host");
	const char *length = value_of(line, "Content-Length");
	const char *encoding = value_of(line, "Transfer-Encoding");
	if (!host && !length && !encoding)
		return READING_GOES_ON;
	if (line->is_cut || line->has_odd_blank || reader->state == HTTP_TRAILERS)
		return READING_UNREADABLE;
	if (host)
		return *host ? shown_check(shown, host, strlen(host)) : READING_GOES_ON;
	bool is_taken =
		length ? take_length(&reader->request, length) : take_encoding(&reader->request, encoding);
	return is_taken ? READING_GOES_ON : READING_UNREADABLE;
}

/* Servers disagree on whether a quoted extension can go on past the end of the line. */
static enum reading read_chunk_size(struct http_reader *reader)
{
	enum { MOST_DIGITS = 16 };
	const struct http_line *line = &reader->line;
	size_t digits = strspn(line->text, "0123456789abcdefABCDEF");
	const char *extension = line->text + digits;
	if (!digits || digits > MOST_DIGITS || (*extension && *extension != ';') || strchr(extension, '"') ||
	    line->is_indented || line->is_cut || line->has_odd_blank)
		return READING_UNREADABLE;
	reader->unread = strtoull(line->text, NULL, 16);
	reader->state = reader->unread ? HTTP_CHUNK_END : HTTP_TRAILERS;
	return READING_GOES_ON;
}

/* Reads a line of a request, after its first. */
static enum reading read_strict_line(struct http_reader *reader, struct shown *shown)
{
	bool has_return = reader->line.last_byte == '\r';
	bool is_empty = reader->line.size == (has_return ? 1U : 0U);
	/* A server that takes a bare LF for part of a line would find other lines than we do. */
	if (has_return != (reader->state != HTTP_HEADERS || reader->request.has_returns))
		return READING_UNREADABLE;
	if (reader->state == HTTP_CHUNK_SIZE)
		return read_chunk_size(reader);
	if (reader->state == HTTP_CHUNK_END) {
		reader->state = HTTP_CHUNK_SIZE;
		return is_empty ? READING_GOES_ON : READING_UNREADABLE;
	}
	if (!is_empty)
		return read_header(reader, shown);
	bool has_chunks = reader->state == HTTP_HEADERS && reader->request.is_chunked;
	reader->state = has_chunks ? HTTP_CHUNK_SIZE : HTTP_FIRST_LINE;
	reader->unread = reader->request.length;
	return READING_GOES_ON;
}

/* An empty Host is refused here, as its value could follow on an indented line. */
static enum reading read_loose_line(const struct http_line *line, struct shown *shown)
{
	const char *host = value_of(line, "Host");
	if (host)
		return line->is_cut ? READING_UNREADABLE : shown_check(shown, host, strlen(host));
	return may_be_request(line) ? check_target(line, shown) : READING_GOES_ON;
}

static enum reading end_line(struct http_reader *reader, struct shown *shown)
{
	enum reading reading;
	if (reader->state == HTTP_FIRST_LINE)
		reading = read_first_line(reader, shown);
	else if (reader->state == HTTP_LOOSE)
		reading = read_loose_line(&reader->line, shown);
	else
		reading = read_strict_line(reader, shown);
	reader->line = (struct http_line){ 0 };
	return reading;
}

static enum reading read_byte(struct http_reader *reader, struct shown *shown, char byte)
{
	struct http_line *line = &reader->line;
	bool is_first = reader->state == HTTP_FIRST_LINE;
	if (byte == '\n' || (byte == '\r' && reader->state == HTTP_LOOSE))
		return end_line(reader, shown);
	/* Some servers end a line at a bare CR, and others do not. */
	if (line->last_byte == '\r' && reader->state != HTTP_LOOSE && (!is_first || may_be_request(line)))
		return READING_UNREADABLE;
	http_line_add(line, byte);
	if (!is_first)
		return READING_GOES_ON;

	/* These two keep us from searching bulk data for the end of a line. */
	if (line->words == 1 && !http_is_blank(byte) && (!byte || !strchr(TOKEN, byte)))
		return leave_http(reader);
	if (line->size == LONGEST_FIRST_LINE && !may_be_request(line))
		return leave_http(reader);
	return READING_GOES_ON;
}

enum reading http_read(struct http_reader *reader, struct shown *shown, const char *bytes, size_t length)
{
	enum reading reading = READING_GOES_ON;
	for (size_t at = 0; at < length && reading == READING_GOES_ON;) {
		size_t skipped = (size_t)MIN(reader->unread, length - at);
		reader->unread -= skipped;
		at += skipped;
		if (at < length)
			reading = read_byte(reader, shown, bytes[at++]);
	}
	return reading;
}

enum reading http_read_end(const struct http_reader *reader, struct shown *shown)
{
	if (reader->state == HTTP_HEADERS && reader->line.is_indented)
		return READING_UNREADABLE;
	enum reading reading = read_loose_line(&reader->line, shown);
	return reading == READING_GOES_ON ? READING_DONE : reading;
}
