/* What a caller can ask before it runs anything. */
#include "lib/cleat.h"
#include "lib/connection.h"

const char *cleat_version(void)
{
	return PACKAGE_VERSION;
}

static int ask_about(const struct call *call, enum protocol_type type, const char *policy)
{
	if (!policy)
		return call_refuse(call, "the request is null");
	scoped_wire request = { .type = (uint8_t)type };
	wire_add(&request, "policy", policy);
	scoped_connection connection = CONNECTION_NONE;
	if (connection_start(call, &connection) < 0)
		return -1;
	scoped_wire answer = { 0 };
	return connection_ask(call, &connection, &request, NULL, 0, &answer);
}

int cleat_validate(const char *request, cleat_error **error)
{
	scoped_call call = call_begin("validate", error);
	return ask_about(&call, PROTOCOL_VALIDATE, request);
}

int cleat_check(const char *request, cleat_error **error)
{
	scoped_call call = call_begin("check", error);
	return ask_about(&call, PROTOCOL_CHECK, request);
}
