/* The process that builds a sandbox's network, and what it tells the relay. See network/network.h. */
#pragma once

#include "sandbox/network/plan.h"

/* Each but the last two comes with a socket, which does not block. */
enum socket_role {
	ROLE_LISTENER, /* a client's dialled address is the accepted socket's own */
	ROLE_DNS,
	ROLE_TCP_WATCH, /* a raw socket that gets each first packet of a connection */
	ROLE_UDP_WATCH,
	ROLE_DONE,
	ROLE_FAILED,
};

struct builder_message {
	enum socket_role role;
	size_t families;    /* of ROLE_DONE: how many of the layout's the sandbox has */
	struct error error; /* of ROLE_FAILED */
};

/* Runs in a new child of the keeper. init is a pidfd, and relay a socket. */
_Noreturn void builder_run(const struct network_plan *plan, int proc, int init, int relay);

/* The relay's end of its socket to the builder. */
struct builder_link {
	int fd;
	bool is_late; /* the builder has yet to answer a question for which the relay no longer waits */
};

/* Call it after ROLE_DONE. From then on, a builder that has been stopped holds the relay up only once. */
int builder_limit_waiting(const struct builder_link *builder);

/* Returns a new TCP socket of the sandbox's, or -1. */
int builder_ask_for_socket(struct builder_link *builder, int family);
