/*
 * How a message of protocol.h travels. libcleat has this code too, so it uses nothing but the C library, and
 * survives running out of memory. Functions that can fail return -1 with errno set.
 *
 * A message's body is a list of fields. Each is a key and a value, and both end with a zero byte. Numbers are
 * decimal. The body is cut into packets, and the descriptors come with the first. A packet starts with four
 * bytes: the version, the type, 1 if another packet follows or else 0, and 0.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/protocol.h"

enum {
	WIRE_HEADER_SIZE = 4,
	WIRE_PACKET_SIZE = 64 << 10,
	WIRE_LARGEST_BODY = 16 << 20,
	WIRE_MOST_FDS = 3,
};

/* Begin with all zeros, or with only the type if it is to be sent. */
struct wire_message {
	uint8_t type;    /* an enum protocol_type; but a peer can send any number */
	uint8_t version; /* the sender's, in a message that was received */
	char *body;
	size_t length, capacity;
	int fds[WIRE_MOST_FDS]; /* a received message owns them; set one to -1 to take it */
	size_t fd_count;
	bool is_partial; /* more packets are to come */
	int failure;     /* the errno with which a field could not be added, or 0 */
};

/* Frees the body, closes the descriptors, and leaves all zeros. Preserves errno. */
void wire_clear(struct wire_message *message);
#define scoped_wire __attribute__((cleanup(wire_clear))) struct wire_message

/* A null value adds nothing. A failure is kept for wire_send to return. */
void wire_add(struct wire_message *message, const char *key, const char *value);
void wire_add_number(struct wire_message *message, const char *key, uint64_t value);

/* Sends the message with the count descriptors, which stay the caller's. flags are for sendmsg. */
int wire_send(int socket, const struct wire_message *message, const int *fds, size_t count, int flags);

/*
 * Receives one packet into a message that is empty or partial. Returns 1 if the message is now whole, and 0
 * if it is partial. flags are for recvmsg. Fails with EPIPE if the peer has hung up, EPROTO if it has broken
 * the format, and EMFILE if there was no room for its descriptors. The message is as before after EAGAIN.
 */
int wire_receive(int socket, struct wire_message *message, int flags);

/* Waits for a whole message. */
int wire_await(int socket, struct wire_message *message);

/* These read a whole message. Start with a zeroed field; wire_next returns false after the last. */
struct wire_field {
	const char *key, *value;
};
bool wire_next(const struct wire_message *message, struct wire_field *field);

/* The value of the first field with this key, or null. */
const char *wire_get(const struct wire_message *message, const char *key);

/* Returns whether there is such a field, and it is a number no greater than most. */
bool wire_get_number(const struct wire_message *message, const char *key, uint64_t most, uint64_t *value);
