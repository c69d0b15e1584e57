/*
 * Connections that cross the wall. One side listens, and sends CONNECT for each connection that it accepts.
 * The other side dials. The frame's id is that of the lane from the listener's side, and the next is that of
 * the lane back.
 */
#pragma once

#include "guest/wire/lane.h"

/* The listeners wait while there are so many. Beyond twice as many, a request is answered with a reset. */
enum { PORTS_MOST_CONNECTIONS = 1024 };

/* Set the first four members, and zero the rest. */
struct ports {
	struct lanes *lanes;
	/* Sets *fd to a socket, or to -1 if nothing answers. It fails if the request is not allowed. */
	int (*dial)(void *context, const struct frame_connection *request, int *fd, struct error *err);
	/* Returns the id of the command that has connected to the doctor's socket, or 0. */
	uint64_t (*identify)(void *context, int client);
	void *context;

	struct listener *listeners;
	struct connection *connections;
	size_t count;
};

/* Listens on an IPv4 address, or on the loopback of IPv6. Returns -1 with errno set. */
int ports_listen(struct ports *ports, enum route route, uint32_t address, uint16_t port);

/* Takes over the doctor's socket, which is listening and does not block. */
void ports_add_doctor(struct ports *ports, int fd);

/* Connects to the loopback without waiting. Returns a socket, or -1 if it is refused. */
int ports_dial(enum route route, uint32_t address, uint16_t port);

/* Takes a frame of CONNECT. */
int ports_take(struct ports *ports, const struct frame *frame, struct error *err);

/* Whether the other side has yet to pass on some connection's input, or its end. */
bool ports_are_sending(const struct ports *ports);

void ports_close(struct ports *ports);
