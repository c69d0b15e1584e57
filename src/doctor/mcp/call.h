/*
 * Reads what an MCP client wants. Pure.
 *
 * The protocol has two eras. Up to 2025-11-25, the client opens with `initialize`. From 2026-07-28 there is
 * no handshake, and each request names its revision in `_meta`. The era is decided for each request.
 */
#pragma once

#include "doctor/finding.h"
#include "doctor/status.h"
#include "libocispec/tree.h"

#define MCP_MODERN_REVISION "2026-07-28"
#define MCP_META "io.modelcontextprotocol/"

#define MCP_DOCTOR_TOOL "env_doctor"
#define MCP_REQUEST_TOOL "env_request"
#define MCP_DOCTOR_URI "cleat://doctor"
#define MCP_STATUS_URI "cleat://status"
#define MCP_REQUESTS_URI "cleat://requests"
#define MCP_HOSTS_URI "cleat://hosts/"

enum { MCP_MOST_TARGETS = 32 }; /* of one kind, in one call */

enum mcp_error {
	MCP_PARSE_ERROR = -32700,
	MCP_INVALID_REQUEST = -32600,
	MCP_NO_METHOD = -32601,
	MCP_INVALID_PARAMS = -32602,
	MCP_NO_RESOURCE = -32002, /* only after a handshake */
	MCP_UNSUPPORTED_REVISION = -32022,
};

enum mcp_action {
	MCP_IGNORE, /* a notification, or an answer */
	MCP_FAIL,
	MCP_FAIL_TOOL, /* a model gets to see this failure, and can correct its arguments */
	MCP_INITIALIZE,
	MCP_PING,
	MCP_DISCOVER,
	MCP_LIST_TOOLS,
	MCP_LIST_RESOURCES,
	MCP_LIST_TEMPLATES,

	/* From here on, an action looks at the sandbox. */
	MCP_CALL_DOCTOR,
	MCP_CALL_REQUEST,
	MCP_READ_DOCTOR,
	MCP_READ_STATUS,
	MCP_READ_REQUESTS,
	MCP_READ_HOST,
};

struct mcp_id {
	const char *text; /* null unless it is a string */
	struct oci_i64 number;
};

struct mcp_call {
	enum mcp_action action;
	struct mcp_id id;
	bool needs_id; /* so that one which cannot be read is null, rather than left out */
	bool is_modern;
	const char *revision; /* the one agreed on, or the one that is not supported */
	enum mcp_error error;
	const char *message; /* of a failure */
	const char *uri;
	struct findings findings;
	struct status_request request;
};

struct mcp_session {
	const char *revision; /* from the handshake, or null */
};

/* Returns the JSON value of any type that a line holds, or null. */
const struct oci_node *mcp_parse_line(struct oci_arena *arena, struct oci_text line);

/* Whether this is a list of messages, which only one revision allows. */
bool mcp_is_batch(const struct mcp_session *session, const struct oci_node *message);

/* Whether an error has to have an id, which holds for the revisions before 2025-11-25. */
bool mcp_needs_id(const struct mcp_session *session);

/* message may be null, for a line that is not JSON. */
struct mcp_call mcp_read_call(struct oci_arena *arena, struct mcp_session *session,
			      const struct oci_node *message);

/* Whether the message calls off the request with this id. */
bool mcp_cancels(const struct oci_node *message, struct mcp_id id);
