/* What the relay does with each of the sockets that it has been given, when that is readable. */
#pragma once

#include "sandbox/egress/builder.h"
#include "sandbox/egress/flow.h"
#include "sandbox/egress/stand_ins.h"

struct gateway {
	struct flows flows;
	size_t families; /* 2 if the sandbox has IPv6 */
	struct gateway_socket *sockets;
	struct stand_ins stand_ins;
};

/* These take over the socket, and watch it from then on. They return -1 with errno set. */
int gateway_add(struct gateway *gateway, enum socket_role role, int fd);
int gateway_add_published(struct gateway *gateway, int listener, uint16_t port);

/* Serves what is waiting at the sockets now, so that every attempt so far has been judged. */
void gateway_catch_up(struct gateway *gateway);
