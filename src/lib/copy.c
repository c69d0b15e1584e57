/* Copies between the host and a kept sandbox. The keeper does the work, as it can see both. */
#include "lib/sandbox.h"

static int copy(const struct call *call, const cleat_sandbox *sandbox, struct wire_message *request,
		const char *from, const char *to)
{
	if (!sandbox_is_kept(sandbox))
		return call_refuse(call, "a copy needs a sandbox from cleat_open or cleat_attach");
	if (!from || !to)
		return call_refuse(call, "a path is null");
	wire_add(request, "from", from);
	wire_add(request, "to", to);
	connection_add_folder(request);
	scoped_connection connection = CONNECTION_NONE;
	if (connection_branch(call, &sandbox->connection, &connection) < 0)
		return -1;
	scoped_wire answer = { 0 };
	return connection_ask(call, &connection, request, NULL, 0, &answer);
}

int cleat_copy_in(cleat_sandbox *sandbox, const char *host_path, const char *sandbox_path,
		  cleat_error **error)
{
	scoped_call call = call_begin("copy_in", error);
	scoped_wire request = { .type = PROTOCOL_COPY_IN };
	return copy(&call, sandbox, &request, host_path, sandbox_path);
}

int cleat_copy_out(cleat_sandbox *sandbox, const char *sandbox_path, const char *host_path, uint64_t limit,
		   cleat_error **error)
{
	scoped_call call = call_begin("copy_out", error);
	scoped_wire request = { .type = PROTOCOL_COPY_OUT };
	wire_add_number(&request, "limit", limit);
	return copy(&call, sandbox, &request, sandbox_path, host_path);
}
