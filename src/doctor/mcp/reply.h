/* Carries out an MCP call, and words the reply. */
#pragma once

#include "doctor/connection.h"
#include "doctor/mcp/call.h"

/* Returns one JSON object with no newline. The action must not be MCP_IGNORE. */
const char *mcp_reply(struct oci_arena *arena, const struct mcp_call *call, struct patience patience);
