/* The doctor as an MCP server, with one JSON-RPC message on each line of standard input and output. */
#pragma once

/* Returns at the end of the input, or when the output fails. */
void mcp_serve(void);
