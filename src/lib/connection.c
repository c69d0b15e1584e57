#include "lib/connection.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/descriptor.h"
#include "lib/program.h"

bool connection_is_ours(const struct connection *connection)
{
	return connection->owner == getpid();
}

void connection_drop(struct connection *connection)
{
	if (connection_is_ours(connection)) {
		/* Closing alone is no hang-up while a forked child of the caller has a copy of the socket. */
		shutdown(connection->socket, SHUT_RDWR);
		program_reap(connection->pidfd);
	}
	descriptor_close(&connection->socket);
	descriptor_close(&connection->pidfd);
	*connection = CONNECTION_NONE;
}

int connection_start(const struct call *call, struct connection *connection)
{
	if (program_start(call, &connection->socket, &connection->pidfd) < 0)
		return -1;
	connection->owner = getpid();
	connection->is_fresh = true;
	return 0;
}

static int send_message(const struct call *call, const struct connection *connection,
			const struct wire_message *message, const int *fds, size_t count)
{
	if (wire_send(connection->socket, message, fds, count, 0) == 0)
		return 0;
	if (errno == EPIPE || errno == ECONNRESET)
		return 0;
	if (errno == E2BIG)
		return call_refuse(call, "the request is larger than 16 MiB");
	return call_fail_errno(call, "send a request to cleat");
}

int connection_branch(const struct call *call, const struct connection *first, struct connection *branch)
{
	scoped_descriptor far_end = -1;
	if (descriptor_socket_pair(&branch->socket, &far_end) < 0)
		return call_fail_errno(call, "make a connection to the sandbox");
	branch->owner = getpid();
	/* If the keeper goes before it has read this, the far end is closed and the branch hangs up. */
	return send_message(call, first, &(struct wire_message){ .type = PROTOCOL_CONNECT }, &far_end, 1);
}

int connection_tell(const struct call *call, const struct connection *connection,
		    const struct wire_message *message)
{
	return send_message(call, connection, message, NULL, 0);
}

static int fail_as_unavailable(const struct call *call, const char *message)
{
	return call_fail(call,
			 (cleat_error){
				 .code = "keeper-unavailable",
				 .kind = "host",
				 .message = message,
				 .remedy = "check that the program which the library starts is a cleat of "
					   "the same release; CLEAT_PROGRAM can name another",
			 });
}

int connection_fail_to_understand(const struct call *call)
{
	return fail_as_unavailable(call, "the answer from cleat is not understood");
}

static int fail_to_receive(const struct call *call, const struct connection *connection)
{
	if (errno == EPROTO)
		return connection_fail_to_understand(call);
	if (errno != EPIPE)
		return call_fail_errno(call, "receive an answer from cleat");
	if (connection->is_fresh)
		return fail_as_unavailable(call, "cleat ended without an answer");
	return call_fail(call, (cleat_error){
				       .code = "sandbox-closed",
				       .kind = "state",
				       .message = "the sandbox has been closed, or its keeper was killed",
			       });
}

static int expect_type(const struct call *call, const struct wire_message *answer, enum protocol_type type)
{
	if (answer->type == type)
		return 0;
	uint64_t number = 0;
	wire_get_number(answer, "errno", INT_MAX, &number);
	cleat_error draft = {
		.code = wire_get(answer, "code"),
		.kind = wire_get(answer, "kind"),
		.field = wire_get(answer, "field"),
		.message = wire_get(answer, "message"),
		.remedy = wire_get(answer, "remedy"),
		.number = (int)number,
	};
	if (answer->type != PROTOCOL_ERROR || !draft.code || !draft.kind || !draft.message)
		return connection_fail_to_understand(call);
	return call_fail(call, draft);
}

int connection_ask(const struct call *call, struct connection *connection, const struct wire_message *request,
		   const int *fds, size_t count, struct wire_message *answer)
{
	/* Room comes first. Otherwise a sandbox with a name could be made, and we unable to learn of it. */
	answer->body = malloc(WIRE_PACKET_SIZE);
	if (!answer->body)
		return call_fail_errno(call, "make room for an answer");
	answer->capacity = WIRE_PACKET_SIZE;
	if (send_message(call, connection, request, fds, count) < 0)
		return -1;
	if (wire_await(connection->socket, answer) < 0)
		return fail_to_receive(call, connection);
	connection->is_fresh = false;
	return expect_type(call, answer, PROTOCOL_OK);
}

int connection_peek(const struct call *call, const struct connection *connection, struct wire_message *answer)
{
	int whole = wire_receive(connection->socket, answer, MSG_PEEK | MSG_DONTWAIT);
	if (whole < 0)
		return fail_to_receive(call, connection);
	if (!whole)
		return connection_fail_to_understand(call);
	return expect_type(call, answer, PROTOCOL_ENDED);
}

void connection_add_folder(struct wire_message *request)
{
	char folder[PATH_MAX];
	wire_add(request, "folder", getcwd(folder, sizeof(folder)));
}
