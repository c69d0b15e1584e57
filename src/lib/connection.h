/* The client's side of a connection to a keeper, as protocol.h describes it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/call.h"
#include "protocol/wire.h"

/* Nothing here changes while an object that holds it is in the caller's hands, so threads need no lock. */
struct connection {
	int socket;
	int pidfd;     /* the child of ours that ends with the connection, or -1 */
	pid_t owner;   /* the process that made it; a forked copy must not disturb it */
	bool is_fresh; /* its program has not answered yet, and so may not be a keeper at all */
};

#define CONNECTION_NONE ((struct connection){ .socket = -1, .pidfd = -1 })

/* Hangs up and reaps the child; or, in a forked process, only closes the descriptors. Leaves none. */
void connection_drop(struct connection *connection);
#define scoped_connection __attribute__((cleanup(connection_drop))) struct connection

bool connection_is_ours(const struct connection *connection);

/* Starts cleat and connects to it. */
int connection_start(const struct call *call, struct connection *connection);

/* Makes one more connection to the kept sandbox that the first leads to. */
int connection_branch(const struct call *call, const struct connection *first, struct connection *branch);

/* Sends a message. It is no failure if the keeper has hung up: its answer, or the lack of one, tells why. */
int connection_tell(const struct call *call, const struct connection *connection,
		    const struct wire_message *message);

/* Sends a request with the count descriptors, fills the empty answer, and fails unless that is OK. */
int connection_ask(const struct call *call, struct connection *connection, const struct wire_message *request,
		   const int *fds, size_t count, struct wire_message *answer);

/* Reads a command's last answer from a readable socket, and leaves it there. Fails unless it is ENDED. */
int connection_peek(const struct call *call, const struct connection *connection,
		    struct wire_message *answer);

/* Fails because an answer is not what the protocol allows. */
int connection_fail_to_understand(const struct call *call);

/* Adds the caller's current folder to a request, unless it has been removed or has no path. */
void connection_add_folder(struct wire_message *request);
