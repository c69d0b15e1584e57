#include "lib/sandbox.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "lib/descriptor.h"
#include "lib/program.h"

bool sandbox_is_kept(const cleat_sandbox *sandbox)
{
	return sandbox && sandbox != CLEAT_NEW_SANDBOX;
}

static void release(cleat_sandbox *sandbox)
{
	connection_drop(&sandbox->connection);
	free(sandbox->id);
	free(sandbox->warnings);
	free(sandbox);
}

/* The keeper hangs up by exiting, which it does once the sandbox has been removed. */
static void close_and_wait(const cleat_sandbox *sandbox)
{
	scoped_call call = call_begin("close", NULL);
	const struct connection *connection = &sandbox->connection;
	if (connection_tell(&call, connection, &(struct wire_message){ .type = PROTOCOL_CLOSE }) < 0)
		return;
	descriptor_await(connection->socket, POLLRDHUP, -1);
	program_reap(connection->pidfd);
}

static int read_answer(const struct call *call, cleat_sandbox *sandbox, const struct wire_message *answer)
{
	const char *id = wire_get(answer, "name"), *warnings = wire_get(answer, "warnings");
	if (!id)
		return connection_fail_to_understand(call);
	sandbox->id = strdup(id);
	sandbox->warnings = sandbox->id ? strdup(warnings ? warnings : "") : NULL;
	return sandbox->warnings ? 0 : call_fail_errno(call, "keep the sandbox's name");
}

static int reach_keeper(const struct call *call, cleat_sandbox *sandbox, const struct wire_message *request)
{
	struct connection *connection = &sandbox->connection;
	scoped_wire answer = { 0 };
	if (connection_start(call, connection) < 0)
		return -1;
	if (connection_ask(call, connection, request, NULL, 0, &answer) < 0)
		return -1;
	if (read_answer(call, sandbox, &answer) < 0) {
		/* The call fails, so its sandbox must go. One with a name would outlive the hang-up. */
		if (request->type == PROTOCOL_OPEN && wire_get(&answer, "name"))
			close_and_wait(sandbox);
		return -1;
	}
	/* The keeper of a sandbox with a name is another process than our child, which exits now. */
	if (!sandbox->is_private) {
		program_reap(connection->pidfd);
		descriptor_close(&connection->pidfd);
	}
	return 0;
}

static cleat_sandbox *make_sandbox(const struct call *call, const struct wire_message *request,
				   bool is_private)
{
	cleat_sandbox *sandbox = malloc(sizeof(*sandbox));
	if (!sandbox) {
		call_fail_errno(call, "make the sandbox's object");
		return NULL;
	}
	*sandbox = (cleat_sandbox){ .connection = CONNECTION_NONE, .is_private = is_private };
	if (reach_keeper(call, sandbox, request) == 0)
		return sandbox;
	release(sandbox);
	return NULL;
}

cleat_sandbox *cleat_open(const char *name, const char *request, cleat_error **error)
{
	scoped_call call = call_begin("open", error);
	if (!request) {
		call_refuse(&call, "the request is null");
		return NULL;
	}
	scoped_wire message = { .type = PROTOCOL_OPEN };
	wire_add(&message, "policy", request);
	wire_add(&message, "name", name);
	return make_sandbox(&call, &message, !name);
}

cleat_sandbox *cleat_attach(const char *name, cleat_error **error)
{
	scoped_call call = call_begin("attach", error);
	if (!name) {
		call_refuse(&call, "the name is null");
		return NULL;
	}
	scoped_wire message = { .type = PROTOCOL_ATTACH };
	wire_add(&message, "name", name);
	return make_sandbox(&call, &message, false);
}

const char *cleat_sandbox_id(const cleat_sandbox *sandbox)
{
	return sandbox_is_kept(sandbox) ? sandbox->id : "";
}

const char *cleat_sandbox_warnings(const cleat_sandbox *sandbox)
{
	return sandbox_is_kept(sandbox) ? sandbox->warnings : "";
}

void cleat_close(cleat_sandbox *sandbox)
{
	if (sandbox_is_kept(sandbox))
		close_and_wait(sandbox);
}

void cleat_sandbox_free(cleat_sandbox *sandbox)
{
	if (!sandbox_is_kept(sandbox))
		return;
	scoped_call call = call_begin("sandbox_free", NULL);
	if (sandbox->is_private && connection_is_ours(&sandbox->connection))
		close_and_wait(sandbox);
	release(sandbox);
}
