/*
 * What the doctor's MCP server makes of a client's lines. A call that would look at the sandbox, or connect
 * to a host, is read but not carried out.
 */
#include "doctor/mcp/reply.h"
#include "protocol/desk.h"
#include "tests/fuzz/fuzz.h"

static void check_request(const struct status_request *request)
{
	assert(request->kind && *request->target);
	assert(strlen(request->target) <= DESK_TARGET_LONGEST &&
	       strlen(request->reason) <= DESK_REASON_LONGEST);
	assert(!strpbrk(request->target, "\t\n") && !strpbrk(request->reason, "\t\n"));
}

static void check_reply(struct oci_arena *arena, const struct mcp_call *call)
{
	const char *reply = mcp_reply(arena, call, (struct patience){ 0 });
	const struct oci_node *parsed = mcp_parse_line(arena, (struct oci_text){ reply, strlen(reply) });
	assert(parsed && !strchr(reply, '\n'));
	assert(mcp_read_call(arena, &(struct mcp_session){ 0 }, parsed).action == MCP_IGNORE);
}

static void serve(struct oci_arena *arena, struct mcp_session *session, const struct oci_node *message)
{
	struct mcp_call call = mcp_read_call(arena, session, message);
	assert(call.action != MCP_READ_HOST || call.findings.count == 1);
	assert(!mcp_cancels(message, (struct mcp_id){ 0 }));
	mcp_cancels(message, (struct mcp_id){ "one" });
	if (call.action == MCP_CALL_REQUEST)
		check_request(&call.request);
	if (call.action != MCP_IGNORE && call.action < MCP_CALL_DOCTOR)
		check_reply(arena, &call);
}

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	struct mcp_session session = { 0 };
	const char *last = input.bytes + input.length;
	for (const char *at = input.bytes, *end = NULL; (end = memchr(at, '\n', (size_t)(last - at)));
	     at = end + 1) {
		const struct oci_node *message =
			mcp_parse_line(arena, (struct oci_text){ at, (size_t)(end - at) });
		if (!mcp_is_batch(&session, message))
			serve(arena, &session, message);
		else
			for (const struct oci_node *each = message->first; each; each = each->next)
				serve(arena, &session, each);
	}
}
