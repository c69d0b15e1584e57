/*
 * Finds the server's name (SNI) in a TLS client's first message, however that is cut into records and
 * packets. An encrypted inner name (ECH) is not looked for: browsers send a decoy of one, which cannot be
 * told from the real thing. Pure.
 *
 * Nothing is held back or stored but the name, and the byte that completes a wrong one does not pass.
 */
#pragma once

#include "sandbox/egress/shown.h"

/* The fields of a ClientHello that are read, in their order. All but the last are numbers. */
enum tls_field {
	TLS_MESSAGE_TYPE,
	TLS_MESSAGE_LENGTH,
	TLS_SESSION_LENGTH,
	TLS_CIPHERS_LENGTH,
	TLS_COMPRESSIONS_LENGTH,
	TLS_EXTENSIONS_LENGTH,
	TLS_EXTENSION_TYPE,
	TLS_OTHER_EXTENSION_LENGTH,
	TLS_NAME_EXTENSION_LENGTH,
	TLS_NAMES_LENGTH,
	TLS_NAME_TYPE,
	TLS_NAME_LENGTH,
	TLS_NAME,
};

/* Begin with all zeros. */
struct tls_reader {
	bool is_certain; /* that this is TLS; until then, what does not fit is some other protocol */

	uint8_t header[5]; /* of the record that is arriving */
	size_t header_length, record_left;

	size_t message_left;
	size_t unread; /* of the message, before the next field */
	enum tls_field field;
	size_t field_length; /* how much of it has arrived */
	size_t number;       /* and what that comes to */
	size_t name_length;
	char name[sizeof(struct destination_text)];
};

enum reading tls_read(struct tls_reader *reader, struct shown *shown, const uint8_t *bytes, size_t length);
