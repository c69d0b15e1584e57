/* Calls are served one after another, with no thread or child, as the sandbox may have no process to spare.
 */
#include "doctor/mcp/server.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "doctor/mcp/inbox.h"
#include "doctor/mcp/reply.h"

struct server {
	struct mcp_session session;
	struct mcp_id serving;
	struct inbox inbox;
};

static bool line_cancels(struct oci_text line, const void *id)
{
	scoped_arena arena = { 0 };
	return memmem(line.bytes, line.length, "cancelled", strlen("cancelled")) &&
	       mcp_cancels(mcp_parse_line(&arena, line), *(const struct mcp_id *)id);
}

static bool is_cancelled(void *context)
{
	struct server *server = context;
	return inbox_has(&server->inbox, line_cancels, &server->serving);
}

/* Prints the reply after the prefix. Returns false if there is none, as for a call that has been cancelled.
 */
static bool serve_message(struct server *server, const struct oci_node *message, const char *prefix)
{
	scoped_arena arena = { 0 };
	struct mcp_call call = mcp_read_call(&arena, &server->session, message);
	server->serving = call.id;
	if (call.action == MCP_IGNORE || is_cancelled(server))
		return false;
	const char *reply = mcp_reply(&arena, &call, (struct patience){ is_cancelled, server });
	if (is_cancelled(server))
		return false;
	printf("%s%s", prefix, reply);
	return true;
}

static void serve_batch(struct server *server, const struct oci_node *batch)
{
	bool has_replied = false;
	for (const struct oci_node *message = batch->first; message; message = message->next)
		has_replied |= serve_message(server, message, has_replied ? "," : "[");
	if (has_replied)
		puts("]");
}

static void serve_line(struct oci_arena *arena, struct server *server, struct oci_text line)
{
	if (strspn(line.bytes, " \t\r\n") == line.length)
		return;
	const struct oci_node *message = mcp_parse_line(arena, line);
	if (mcp_is_batch(&server->session, message))
		serve_batch(server, message);
	else if (serve_message(server, message, ""))
		puts("");
}

static void refuse_overlong_line(struct oci_arena *arena, const struct mcp_session *session)
{
	struct mcp_call call = {
		.action = MCP_FAIL,
		.needs_id = mcp_needs_id(session),
		.error = MCP_INVALID_REQUEST,
		.message = oci_format(arena, "the line is longer than %d bytes", INBOX_SIZE),
	};
	puts(mcp_reply(arena, &call, (struct patience){ 0 }));
}

void mcp_serve(void)
{
	/* The inbox could be too large for a stack that the sandbox limits. */
	static struct server server;
	server.inbox.fd = STDIN_FILENO;
	for (enum inbox_news news = INBOX_LINE; news != INBOX_END && fflush(stdout) == 0;) {
		scoped_arena arena = { 0 };
		struct oci_text line = { 0 };
		news = inbox_take(&arena, &server.inbox, &line);
		if (news == INBOX_LINE)
			serve_line(&arena, &server, line);
		else if (news == INBOX_OVERLONG_LINE)
			refuse_overlong_line(&arena, &server.session);
	}
}
