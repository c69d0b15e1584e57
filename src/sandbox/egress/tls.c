#include "sandbox/egress/tls.h"

enum { FIRST_RECORD_TYPE = 20, RECORD_HANDSHAKE = 22, LAST_RECORD_TYPE = 24 };
enum { MAJOR_VERSION = 3, FIRST_MINOR_VERSION = 1, LAST_MINOR_VERSION = 4 };
enum { CLIENT_HELLO = 1, EXTENSION_SERVER_NAME = 0, VERSION_AND_RANDOM_SIZE = 34 };

/* The longest is more than the message's own fields can add up to. */
enum { SHORTEST_HELLO = VERSION_AND_RANDOM_SIZE + 4, LONGEST_HELLO = 3 << 16 };

/* In the extension, the name follows the length of the list, its own type and its own length. */
enum { BEFORE_NAME = 5, BEFORE_NAME_IN_LIST = 3 };

static const size_t number_sizes[] = {
	[TLS_MESSAGE_TYPE] = 1,
	[TLS_MESSAGE_LENGTH] = 3,
	[TLS_SESSION_LENGTH] = 1,
	[TLS_CIPHERS_LENGTH] = 2,
	[TLS_COMPRESSIONS_LENGTH] = 1,
	[TLS_EXTENSIONS_LENGTH] = 2,
	[TLS_EXTENSION_TYPE] = 2,
	[TLS_OTHER_EXTENSION_LENGTH] = 2,
	[TLS_NAME_EXTENSION_LENGTH] = 2,
	[TLS_NAMES_LENGTH] = 2,
	[TLS_NAME_TYPE] = 1,
	[TLS_NAME_LENGTH] = 2,
};

static enum reading misfit(const struct tls_reader *reader)
{
	return reader->is_certain ? READING_UNREADABLE : READING_DONE;
}

/* Goes on to a field, after passing over some bytes. */
static enum reading expect(struct tls_reader *reader, size_t unread, enum tls_field field)
{
	reader->unread = unread;
	reader->field = field;
	reader->field_length = reader->number = 0;
	return READING_GOES_ON;
}

/* The same, where the message may end instead. A server that routes by name might read on in its record. */
static enum reading expect_or_end(struct tls_reader *reader, size_t unread, enum tls_field field)
{
	if (unread < reader->message_left)
		return expect(reader, unread, field);
	bool ends_here = unread == reader->message_left && reader->record_left <= unread;
	return ends_here ? READING_DONE : READING_UNREADABLE;
}

static enum reading take_number(struct tls_reader *reader, size_t number)
{
	switch (reader->field) {
	case TLS_MESSAGE_TYPE:
		return number == CLIENT_HELLO ? expect(reader, 0, TLS_MESSAGE_LENGTH) : misfit(reader);
	case TLS_MESSAGE_LENGTH:
		if (number < SHORTEST_HELLO || number > LONGEST_HELLO)
			return misfit(reader);
		reader->is_certain = true;
		reader->message_left = number;
		return expect(reader, VERSION_AND_RANDOM_SIZE, TLS_SESSION_LENGTH);
	case TLS_SESSION_LENGTH:
		return expect(reader, number, TLS_CIPHERS_LENGTH);
	case TLS_CIPHERS_LENGTH:
		return expect(reader, number, TLS_COMPRESSIONS_LENGTH);
	case TLS_COMPRESSIONS_LENGTH:
		return expect_or_end(reader, number, TLS_EXTENSIONS_LENGTH);
	case TLS_EXTENSIONS_LENGTH:
		if (number != reader->message_left)
			return READING_UNREADABLE;
		return expect_or_end(reader, 0, TLS_EXTENSION_TYPE);
	case TLS_EXTENSION_TYPE:
		return expect(reader, 0,
			      number == EXTENSION_SERVER_NAME ? TLS_NAME_EXTENSION_LENGTH
							      : TLS_OTHER_EXTENSION_LENGTH);
	case TLS_OTHER_EXTENSION_LENGTH:
		return expect_or_end(reader, number, TLS_EXTENSION_TYPE);
	/* The list must hold exactly one name: of several, a server might take any. */
	case TLS_NAME_EXTENSION_LENGTH:
		if (number <= BEFORE_NAME || number > BEFORE_NAME + sizeof(reader->name))
			return READING_UNREADABLE;
		reader->name_length = number - BEFORE_NAME;
		return expect(reader, 0, TLS_NAMES_LENGTH);
	case TLS_NAMES_LENGTH:
		if (number != BEFORE_NAME_IN_LIST + reader->name_length)
			return READING_UNREADABLE;
		return expect(reader, 0, TLS_NAME_TYPE);
	case TLS_NAME_TYPE:
		return expect(reader, 0, TLS_NAME_LENGTH);
	default:
		return number == reader->name_length ? expect(reader, 0, TLS_NAME) : READING_UNREADABLE;
	}
}

static enum reading read_name_byte(struct tls_reader *reader, struct shown *shown, uint8_t byte)
{
	reader->name[reader->field_length++] = (char)byte;
	if (reader->field_length < reader->name_length)
		return READING_GOES_ON;
	enum reading reading = shown_check(shown, reader->name, reader->name_length);
	return reading == READING_GOES_ON ? expect_or_end(reader, 0, TLS_EXTENSION_TYPE) : reading;
}

static enum reading read_message_byte(struct tls_reader *reader, struct shown *shown, uint8_t byte)
{
	if (reader->field > TLS_MESSAGE_LENGTH) {
		if (!reader->message_left)
			return READING_UNREADABLE;
		reader->message_left--;
	}
	if (reader->unread) {
		reader->unread--;
		return READING_GOES_ON;
	}
	if (reader->field == TLS_NAME)
		return read_name_byte(reader, shown, byte);
	reader->number = reader->number << 8 | byte;
	if (++reader->field_length < number_sizes[reader->field])
		return READING_GOES_ON;
	return take_number(reader, reader->number);
}

/*
 * Servers are lenient here, so we have to follow them: Go's and Java's take records of almost any version,
 * and OpenSSL passes over an empty record of any type. Such a header can also be the length with which a
 * binary protocol starts, so only the usual one proves that this is TLS.
 */
static enum reading take_header(struct tls_reader *reader)
{
	const uint8_t *header = reader->header;
	reader->record_left = (size_t)header[3] << 8 | header[4];
	reader->is_certain |= header[0] == RECORD_HANDSHAKE && header[1] == MAJOR_VERSION &&
			      header[2] >= FIRST_MINOR_VERSION && header[2] <= LAST_MINOR_VERSION;
	bool has_known_type = header[0] >= FIRST_RECORD_TYPE && header[0] <= LAST_RECORD_TYPE;
	bool is_empty = header[1] == MAJOR_VERSION && !reader->record_left;
	return has_known_type || is_empty ? READING_GOES_ON : misfit(reader);
}

static enum reading read_byte(struct tls_reader *reader, struct shown *shown, uint8_t byte)
{
	if (reader->record_left) {
		reader->record_left--;
		/* Servers pass over some records of other types, such as warnings. */
		return reader->header[0] == RECORD_HANDSHAKE ? read_message_byte(reader, shown, byte)
							     : READING_GOES_ON;
	}
	reader->header[reader->header_length++] = byte;
	if (reader->header_length < sizeof(reader->header))
		return READING_GOES_ON;
	reader->header_length = 0;
	return take_header(reader);
}

enum reading tls_read(struct tls_reader *reader, struct shown *shown, const uint8_t *bytes, size_t length)
{
	enum reading reading = READING_GOES_ON;
	for (size_t i = 0; i < length && reading == READING_GOES_ON; i++)
		reading = read_byte(reader, shown, bytes[i]);
	return reading;
}
