#include "doctor/mcp/reply.h"

#include "doctor/exam_json.h"
#include "doctor/hosts.h"
#include "doctor/mcp/catalog.h"
#include "sys/text/json_member.h"

static void write_revisions(struct oci_writer *out, const char *key)
{
	member_strings(out, key, &(struct oci_strings){ (const char *[]){ MCP_MODERN_REVISION }, 1 });
}

static void write_error(struct oci_writer *out, const struct mcp_call *call)
{
	member_object(out, "error", true);
	oci_write_key(out, "code");
	oci_write_i64(out, call->error);
	member_text(out, "message", call->message);
	if (call->error == MCP_UNSUPPORTED_REVISION) {
		member_object(out, "data", true);
		write_revisions(out, "supported");
		oci_write_key(out, "requested");
		oci_write_string(out, call->revision);
		oci_write_end_object(out);
	} else if (call->uri) {
		member_object(out, "data", true);
		member_text(out, "uri", call->uri);
		oci_write_end_object(out);
	}
	oci_write_end_object(out);
}

static void write_content(struct oci_writer *out, const char *text, bool is_error)
{
	member_array(out, "content", true);
	oci_write_begin_object(out);
	member_text(out, "type", "text");
	member_text(out, "text", text);
	oci_write_end_object(out);
	oci_write_end_array(out);
	member_bool(out, "isError", is_error);
}

/* A check that fails is an answer, and not an error of the tool. */
static void call_doctor(struct oci_writer *out, const struct mcp_call *call, struct patience patience)
{
	struct exam exam = exam_perform(out->arena, call->findings, patience);
	struct oci_writer text = { out->arena, OCI_COMPACT };
	exam_json(&text, &exam);
	write_content(out, oci_writer_text(&text).bytes, false);
	oci_write_key(out, "structuredContent");
	exam_json(out, &exam);
}

static void call_request(struct oci_writer *out, const struct mcp_call *call)
{
	const char *failure = status_file_request(out->arena, &call->request);
	write_content(
		out,
		failure ? oci_format(out->arena, "The request was not recorded: %s", failure)
			: "The request is recorded for the sandbox's caller. It grants nothing, so go on "
			  "without it if you can, and tell the user what you need.",
		failure);
}

static const char *read_resource(struct oci_arena *arena, const struct mcp_call *call,
				 struct patience patience)
{
	struct oci_writer text = { arena, OCI_COMPACT };
	struct exam exam = call->action == MCP_READ_DOCTOR ? exam_perform(arena, call->findings, patience)
							   : exam_describe(arena);
	if (call->action == MCP_READ_DOCTOR) {
		exam_json(&text, &exam);
	} else if (call->action == MCP_READ_STATUS) {
		exam_json_status(&text, &exam);
	} else if (call->action == MCP_READ_REQUESTS) {
		exam_json_requests(&text, &exam);
	} else {
		hosts_check(arena, &exam.status, call->findings, patience);
		exam_json_finding(&text, call->findings.items);
	}
	return oci_writer_text(&text).bytes;
}

static void write_resource(struct oci_writer *out, const struct mcp_call *call, struct patience patience)
{
	member_array(out, "contents", true);
	oci_write_begin_object(out);
	member_text(out, "uri", call->uri);
	member_text(out, "mimeType", "application/json");
	member_text(out, "text", read_resource(out->arena, call, patience));
	oci_write_end_object(out);
	oci_write_end_array(out);
}

/* What a resource says is true of one sandbox at one moment. The lists change only with cleat's release. */
static void write_modern_members(struct oci_writer *out, const struct mcp_call *call)
{
	enum { LISTS_TTL_MS = 3600 * 1000 };
	bool is_tool = call->action == MCP_FAIL_TOOL || call->action == MCP_CALL_DOCTOR ||
		       call->action == MCP_CALL_REQUEST;
	member_text(out, "resultType", "complete");
	if (!is_tool) {
		member_number(out, "ttlMs", true, call->uri ? 0 : LISTS_TTL_MS);
		member_text(out, "cacheScope", "private");
	}
	member_object(out, "_meta", true);
	catalog_write_identity(out, MCP_META "serverInfo");
	oci_write_end_object(out);
}

static void write_result_members(struct oci_writer *out, const struct mcp_call *call,
				 struct patience patience)
{
	switch (call->action) {
	case MCP_IGNORE:
	case MCP_FAIL:
	case MCP_PING:
		break;
	case MCP_FAIL_TOOL:
		write_content(out, call->message, true);
		break;
	case MCP_INITIALIZE:
		member_text(out, "protocolVersion", call->revision);
		catalog_write_identity(out, "serverInfo");
		catalog_write_capabilities(out);
		break;
	case MCP_DISCOVER:
		write_revisions(out, "supportedVersions");
		catalog_write_capabilities(out);
		break;
	case MCP_LIST_TOOLS:
		catalog_write_tools(out);
		break;
	case MCP_LIST_RESOURCES:
		catalog_write_resources(out);
		break;
	case MCP_LIST_TEMPLATES:
		catalog_write_templates(out);
		break;
	case MCP_CALL_DOCTOR:
		call_doctor(out, call, patience);
		break;
	case MCP_CALL_REQUEST:
		call_request(out, call);
		break;
	case MCP_READ_DOCTOR:
	case MCP_READ_STATUS:
	case MCP_READ_REQUESTS:
	case MCP_READ_HOST:
		write_resource(out, call, patience);
		break;
	}
}

static void write_id(struct oci_writer *out, struct mcp_id id)
{
	oci_write_key(out, "id");
	if (id.text)
		oci_write_string(out, id.text);
	else if (id.number.set)
		oci_write_i64(out, id.number.value);
	else
		oci_write_null(out);
}

const char *mcp_reply(struct oci_arena *arena, const struct mcp_call *call, struct patience patience)
{
	struct oci_writer out = { arena, OCI_COMPACT };
	oci_write_begin_object(&out);
	member_text(&out, "jsonrpc", "2.0");
	if (call->id.text || call->id.number.set || call->needs_id)
		write_id(&out, call->id);
	if (call->action == MCP_FAIL) {
		write_error(&out, call);
	} else {
		member_object(&out, "result", true);
		write_result_members(&out, call, patience);
		if (call->is_modern)
			write_modern_members(&out, call);
		oci_write_end_object(&out);
	}
	oci_write_end_object(&out);
	return oci_writer_text(&out).bytes;
}
