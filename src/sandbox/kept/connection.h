/*
 * One connection of a client to a kept sandbox (protocol/protocol.h), and the task that it may come to carry.
 * Either can outlast the other: a client may hang up on a command, or on what that has left running.
 */
#pragma once

#include "sandbox/kept/copy.h"
#include "sandbox/kept/guards.h"

struct connection;

/* All the connections of one sandbox. Set site, guards and most, and zero the rest. */
struct connections {
	struct site *site;
	struct guards *guards;
	size_t most; /* as many as the keeper has descriptors for */

	struct connection *first;
	size_t count;
	bool wants_close;     /* a client has said CLOSE, or the owner has hung up */
	bool is_closing;      /* no more tasks may begin */
	struct error refusal; /* if it has a message, every task is refused with it */
};

/* Takes over the socket. The hang-up of an owner closes the sandbox. */
void connections_add(struct connections *all, int socket, bool is_owner);

/* For a sandbox that has ended: refuses new tasks, and cuts short the wait for readers that stall. */
void connections_abandon(struct connections *all);

bool connections_have_task(const struct connections *all);

/*
 * Returns whether the guards still hold. If not, it kills every task and refuses all later ones. The sandbox
 * stays, with nothing in it, so that the next command can be told what has happened.
 */
bool connections_check_guards(struct connections *all);

/* Closes the tasks, but not the sockets: a client takes their hang-up to mean that the keeper has exited. */
void connections_close(struct connections *all);
