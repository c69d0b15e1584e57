#include "sandbox/egress/tls.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	RECORD_CHANGE_CIPHER = 20,
	RECORD_ALERT = 21,
	RECORD_HANDSHAKE = 22,
	MAJOR_VERSION = 3,
	LAST_MINOR_VERSION = 4
};
enum { CLIENT_HELLO = 1, EXTENSION_SERVER_NAME = 0, RANDOM_SIZE = 32, LARGEST_HELLO = 32 << 10 };

/* A part of the message. Its bytes may not all have arrived. */
struct part {
	const struct tls_reader *reader;
	size_t at, end;
};

/* Whatever follows a read that is not READ_FINE is skipped, so a sequence of them is checked once. */
enum outcome { READ_FINE, READ_TOO_EARLY, READ_BROKEN };

static void skip(struct part *part, size_t size, enum outcome *outcome)
{
	if (*outcome == READ_FINE && size > part->end - part->at)
		*outcome = READ_BROKEN;
	if (*outcome == READ_FINE)
		part->at += size;
}

static size_t take_number(struct part *part, size_t size, enum outcome *outcome)
{
	size_t start = part->at;
	size_t number = 0;
	skip(part, size, outcome);
	if (*outcome == READ_FINE && part->at > part->reader->length)
		*outcome = READ_TOO_EARLY;
	for (size_t i = 0; *outcome == READ_FINE && i < size; i++)
		number = number << 8 | part->reader->hello[start + i];
	return number;
}

/* Takes a length of this size, and the part that it measures. */
static struct part take_part(struct part *part, size_t size, enum outcome *outcome)
{
	size_t length = take_number(part, size, outcome);
	size_t start = part->at;
	skip(part, length, outcome);
	return (struct part){ part->reader, start, part->at };
}

static bool has_more(const struct part *part, enum outcome outcome)
{
	return outcome == READ_FINE && part->at < part->end;
}

/* There should be one name. If there are more, a server might take any, so each has to be right. */
static enum reading check_names(struct part extension, struct shown *shown, enum outcome *outcome)
{
	enum reading reading = READING_GOES_ON;
	struct part names = take_part(&extension, 2, outcome);
	if (has_more(&extension, *outcome))
		*outcome = READ_BROKEN;
	while (reading == READING_GOES_ON && has_more(&names, *outcome)) {
		take_number(&names, 1, outcome); /* its type */
		struct part name = take_part(&names, 2, outcome);
		if (*outcome == READ_FINE && name.end > name.reader->length)
			*outcome = READ_TOO_EARLY;
		if (*outcome == READ_FINE)
			reading = shown_check(shown, (const char *)name.reader->hello + name.at,
					      name.end - name.at);
	}
	return reading;
}

/* A name is checked as soon as it has arrived, so that the bytes which complete a wrong one never pass. */
static enum reading check_hello(const struct tls_reader *reader, struct shown *shown)
{
	enum outcome outcome = READ_FINE;
	struct part all = { reader, 0, LARGEST_HELLO };
	if (take_number(&all, 1, &outcome) != CLIENT_HELLO && outcome == READ_FINE)
		return READING_UNREADABLE;
	struct part hello = take_part(&all, 3, &outcome);
	skip(&hello, 2 + RANDOM_SIZE, &outcome); /* the version too */
	take_part(&hello, 1, &outcome);          /* the session */
	take_part(&hello, 2, &outcome);          /* the ciphers */
	take_part(&hello, 1, &outcome);          /* the compressions */
	struct part extensions = has_more(&hello, outcome) ? take_part(&hello, 2, &outcome) : hello;
	if (has_more(&hello, outcome))
		outcome = READ_BROKEN;

	while (has_more(&extensions, outcome)) {
		size_t type = take_number(&extensions, 2, &outcome);
		struct part extension = take_part(&extensions, 2, &outcome);
		enum reading reading = type == EXTENSION_SERVER_NAME ? check_names(extension, shown, &outcome)
								     : READING_GOES_ON;
		if (reading != READING_GOES_ON)
			return reading;
	}
	if (outcome == READ_BROKEN)
		return READING_UNREADABLE;
	return outcome == READ_FINE ? READING_DONE : READING_GOES_ON;
}

bool tls_may_start_with(uint8_t byte)
{
	return byte == RECORD_HANDSHAKE || byte == RECORD_ALERT || byte == RECORD_CHANGE_CIPHER;
}

/*
 * A binary protocol may start with a length that looks like a record's type and version. Servers pass over a
 * first record that is empty or an alert, so those count as TLS too. next is the byte after the header.
 */
static bool looks_like_tls(const uint8_t header[5], uint8_t next)
{
	size_t length = (size_t)header[3] << 8 | header[4];
	if (header[1] != MAJOR_VERSION)
		return false;
	if (header[0] != RECORD_HANDSHAKE)
		return length == (header[0] == RECORD_ALERT ? 2U : 1U) && next != 0;
	return (header[2] >= 1 && header[2] <= LAST_MINOR_VERSION) ||
	       (length ? next == CLIENT_HELLO : tls_may_start_with(next));
}

static bool keep(struct tls_reader *reader, const uint8_t *bytes, size_t length)
{
	length = MIN(length, LARGEST_HELLO - reader->length);
	if (!length)
		return true;
	uint8_t *hello = realloc(reader->hello, reader->length + length);
	if (!hello)
		return false;
	memcpy(hello + reader->length, bytes, length);
	reader->hello = hello;
	reader->length += length;
	return true;
}

enum reading tls_read(struct tls_reader *reader, struct shown *shown, const uint8_t *bytes, size_t length)
{
	const uint8_t *header = reader->header;
	for (const uint8_t *end = bytes + length; bytes < end;) {
		if (reader->header_length < sizeof(reader->header)) {
			reader->header[reader->header_length++] = *bytes++;
			reader->record_left = (size_t)header[3] << 8 | header[4];
			continue;
		}
		if (!reader->is_certain && !looks_like_tls(header, *bytes))
			return READING_DONE;
		reader->is_certain = true;
		size_t taken = MIN(reader->record_left, (size_t)(end - bytes));
		if (header[0] != RECORD_HANDSHAKE || !taken || !keep(reader, bytes, taken))
			return READING_UNREADABLE;
		enum reading reading = check_hello(reader, shown);
		if (reading != READING_GOES_ON)
			return reading;
		bytes += taken;
		reader->record_left -= taken;
		if (!reader->record_left)
			reader->header_length = 0;
	}
	return READING_GOES_ON;
}

void tls_close(struct tls_reader *reader)
{
	free(reader->hello);
	*reader = (struct tls_reader){ 0 };
}
