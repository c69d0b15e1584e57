/*
 * Finds the server's name (SNI) in a TLS client's first message, however that is cut into records and
 * packets. An encrypted inner name (ECH) is not looked for: browsers send a decoy of one, which cannot be
 * told from the real thing. Pure, but for memory.
 */
#pragma once

#include "sandbox/egress/shown.h"

/* Begin with all zeros. */
struct tls_reader {
	uint8_t header[5]; /* of the record that is arriving */
	size_t header_length, record_left;
	bool is_certain; /* that this is TLS; until then, what does not fit is some other protocol */

	uint8_t *hello; /* the contents of the records so far */
	size_t length;
};

/* Whether a stream that starts with this byte has to be read as TLS. */
bool tls_may_start_with(uint8_t byte);

enum reading tls_read(struct tls_reader *reader, struct shown *shown, const uint8_t *bytes, size_t length);
void tls_close(struct tls_reader *reader);
