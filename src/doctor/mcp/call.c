#include "doctor/mcp/call.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/desk.h"
#include "sys/text/names.h"
#include "sys/text/number.h"

#define BATCH_REVISION "2025-03-26"
#define OPTIONAL_ID_REVISION "2025-11-25"

/* The newest is first. */
static const char *const handshake_revisions[] = { OPTIONAL_ID_REVISION, "2025-06-18", BATCH_REVISION,
						   "2024-11-05", NULL };

struct reader {
	struct oci_arena *arena;
	struct mcp_session *session;
	const struct oci_node *params;
	struct mcp_call call;
};

static bool is_a(const struct oci_node *node, enum oci_node_type type)
{
	return node && node->type == type;
}

static const struct oci_node *find_member(const struct oci_node *object, const char *key)
{
	for (const struct oci_node *node = is_a(object, OCI_NODE_OBJECT) ? object->first : NULL; node;
	     node = node->next)
		if (!node->key_flaw && strcmp(node->key, key) == 0)
			return node;
	return NULL;
}

/* A member that is null counts as absent. */
static const struct oci_node *member_of(const struct oci_node *object, const char *key)
{
	const struct oci_node *node = find_member(object, key);
	return is_a(node, OCI_NODE_NULL) ? NULL : node;
}

static const char *text_of(const struct oci_node *node)
{
	return is_a(node, OCI_NODE_STRING) && !node->flaw ? node->text : NULL;
}

static bool equals(const char *text, const char *other)
{
	return text && strcmp(text, other) == 0;
}

static const char *find_among(const char *const *list, const char *text)
{
	while (*list && !equals(text, *list))
		list++;
	return *list;
}

static struct mcp_id read_id(const struct oci_node *node)
{
	struct mcp_id id = { text_of(node) };
	id.number.set = is_a(node, OCI_NODE_NUMBER) && number_parse_signed(node->text, &id.number.value);
	return id;
}

/* The parser takes only objects, so the line becomes the one member of one. */
const struct oci_node *mcp_parse_line(struct oci_arena *arena, struct oci_text line)
{
	static const char start[] = "{\"\":";
	size_t length = strlen(start) + line.length + 1;
	char *text = oci_new(arena, char, length + 1);
	*(char *)mempcpy(stpcpy(text, start), line.bytes, line.length) = '}';
	const struct oci_node *root =
		oci_tree_parse(arena, (struct oci_text){ text, length }, &(struct oci_error){ 0 });
	return root && root->count == 1 ? root->first : NULL;
}

bool mcp_is_batch(const struct mcp_session *session, const struct oci_node *message)
{
	return equals(session->revision, BATCH_REVISION) && is_a(message, OCI_NODE_ARRAY) && message->count;
}

bool mcp_needs_id(const struct mcp_session *session)
{
	return session->revision && strcmp(session->revision, OPTIONAL_ID_REVISION) < 0;
}

bool mcp_cancels(const struct oci_node *message, struct mcp_id id)
{
	struct mcp_id named = read_id(member_of(member_of(message, "params"), "requestId"));
	if (!equals(text_of(member_of(message, "method")), "notifications/cancelled"))
		return false;
	return id.text ? equals(named.text, id.text)
		       : id.number.set && named.number.set && named.number.value == id.number.value;
}

static enum mcp_action refuse(struct reader *reader, enum mcp_error error, const char *message)
{
	reader->call.error = error;
	reader->call.message = message;
	return MCP_FAIL;
}

/* Returns null, or what is wrong. A port may be a number. */
static const char *read_targets(struct reader *reader, enum finding_kind kind, const struct oci_node *list)
{
	if (!is_a(list, OCI_NODE_ARRAY) || list->count > MCP_MOST_TARGETS)
		return oci_format(reader->arena, "give a list of at most %d", MCP_MOST_TARGETS);
	for (const struct oci_node *item = list->first; item; item = item->next) {
		const char *target =
			kind == FINDING_PORT && is_a(item, OCI_NODE_NUMBER) ? item->text : text_of(item);
		const char *fault = findings_add(reader->arena, &reader->call.findings, kind,
						 target ? target : "", false);
		if (fault)
			return fault;
	}
	return NULL;
}

static const char *read_checks(struct reader *reader, const struct oci_node *arguments)
{
	for (const struct oci_node *list = arguments ? arguments->first : NULL; list; list = list->next) {
		enum finding_kind kind = 0;
		while (kind < FINDING_KIND_COUNT && !equals(list->key, finding_names[kind].list))
			kind++;
		if (kind == FINDING_KIND_COUNT)
			return "the only arguments are hosts, paths, programs, env and ports";
		const char *fault = is_a(list, OCI_NODE_NULL) ? NULL : read_targets(reader, kind, list);
		if (fault)
			return oci_format(reader->arena, "%s: %s", list->key, fault);
	}
	return NULL;
}

/* Tabs and newlines frame a line to the desk, so they become spaces. Returns null for what will not do. */
static const char *read_field(struct oci_arena *arena, const struct oci_node *node, size_t longest)
{
	const char *text = text_of(node);
	if (!text || !*text || strlen(text) > longest)
		return NULL;
	char *field = oci_copy(arena, text, strlen(text));
	for (char *at = field; (at = strpbrk(at, "\t\n"));)
		*at = ' ';
	return field;
}

static const char *read_request(struct reader *reader, const struct oci_node *arguments)
{
	static const char *const kinds[] = { DESK_REQUEST_KINDS, NULL };
	struct oci_arena *arena = reader->arena;
	struct status_request *request = &reader->call.request;
	request->kind = find_among(kinds, text_of(member_of(arguments, "kind")));
	request->target = read_field(arena, member_of(arguments, "target"), DESK_TARGET_LONGEST);
	request->reason = read_field(arena, member_of(arguments, "reason"), DESK_REASON_LONGEST);
	if (!request->kind) {
		const char *fault = oci_format(arena, "kind: give one of %s", kinds[0]);
		for (const char *const *kind = kinds + 1; *kind; kind++)
			fault = oci_format(arena, "%s, %s", fault, *kind);
		return fault;
	}
	if (!request->target)
		return oci_format(arena, "target: give a text of 1 to %d bytes", DESK_TARGET_LONGEST);
	if (equals(request->kind, finding_names[FINDING_ENV].one) && strchr(request->target, '='))
		return "target: give a variable's name, with no value";
	return request->reason
		       ? NULL
		       : oci_format(arena, "reason: give a text of 1 to %d bytes", DESK_REASON_LONGEST);
}

static enum mcp_action read_tool_call(struct reader *reader)
{
	const char *name = text_of(member_of(reader->params, "name"));
	const struct oci_node *arguments = member_of(reader->params, "arguments");
	bool is_doctor = equals(name, MCP_DOCTOR_TOOL);
	if (!is_doctor && !equals(name, MCP_REQUEST_TOOL))
		return refuse(reader, MCP_INVALID_PARAMS,
			      "the tools are " MCP_DOCTOR_TOOL " and " MCP_REQUEST_TOOL);
	if (arguments && !is_a(arguments, OCI_NODE_OBJECT))
		return refuse(reader, MCP_INVALID_PARAMS, "the arguments must be an object");
	reader->call.message = is_doctor ? read_checks(reader, arguments) : read_request(reader, arguments);
	if (reader->call.message)
		return MCP_FAIL_TOOL;
	return is_doctor ? MCP_CALL_DOCTOR : MCP_CALL_REQUEST;
}

/* A client that fills in the template encodes colons and brackets. "%00" stays, and spoils the name. */
static const char *decode_percents(struct oci_arena *arena, const char *text)
{
	char *decoded = oci_new(arena, char, strlen(text) + 1);
	for (char *out = decoded; *text; out++) {
		bool is_escape =
			*text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
		long byte = is_escape ? strtol((const char[]){ text[1], text[2], '\0' }, NULL, 16) : 0;
		*out = (char)(byte ? byte : *text);
		text += byte ? sizeof("%3A") - 1 : 1;
	}
	return decoded;
}

static enum mcp_action read_resource(struct reader *reader)
{
	static const struct name resources[] = {
		{ MCP_DOCTOR_URI, MCP_READ_DOCTOR },
		{ MCP_STATUS_URI, MCP_READ_STATUS },
		{ MCP_REQUESTS_URI, MCP_READ_REQUESTS },
		{ 0 },
	};
	struct mcp_call *call = &reader->call;
	call->uri = text_of(member_of(reader->params, "uri"));
	if (!call->uri)
		return refuse(reader, MCP_INVALID_PARAMS, "the uri must be a string");
	const struct name *resource = names_find(resources, call->uri);
	if (resource)
		return (enum mcp_action)resource->value;
	if (strncmp(call->uri, MCP_HOSTS_URI, strlen(MCP_HOSTS_URI)) != 0)
		return refuse(reader, call->is_modern ? MCP_INVALID_PARAMS : MCP_NO_RESOURCE,
			      "there is no such resource");
	const char *host = decode_percents(reader->arena, call->uri + strlen(MCP_HOSTS_URI));
	const char *fault = findings_add(reader->arena, &call->findings, FINDING_HOST, host, false);
	return fault ? refuse(reader, MCP_INVALID_PARAMS, fault) : MCP_READ_HOST;
}

/* A client that names a revision which we lack is offered our newest, and decides. */
static enum mcp_action read_handshake(struct reader *reader)
{
	const char *wanted = text_of(member_of(reader->params, "protocolVersion"));
	if (!wanted)
		return refuse(reader, MCP_INVALID_PARAMS, "protocolVersion must be a string");
	const char *known = find_among(handshake_revisions, wanted);
	reader->session->revision = reader->call.revision = known ? known : handshake_revisions[0];
	return MCP_INITIALIZE;
}

static enum mcp_action read_method(struct reader *reader, const char *method)
{
	static const struct name lists[] = {
		{ "tools/list", MCP_LIST_TOOLS },
		{ "resources/list", MCP_LIST_RESOURCES },
		{ "resources/templates/list", MCP_LIST_TEMPLATES },
		{ 0 },
	};
	const struct name *list = names_find(lists, method);
	if (list && member_of(reader->params, "cursor"))
		return refuse(reader, MCP_INVALID_PARAMS, "no list has a further page");
	if (list)
		return (enum mcp_action)list->value;
	if (equals(method, "tools/call"))
		return read_tool_call(reader);
	if (equals(method, "resources/read"))
		return read_resource(reader);
	if (equals(method, "server/discover") && reader->call.is_modern)
		return MCP_DISCOVER;
	return refuse(reader, MCP_NO_METHOD, "there is no such method");
}

static enum mcp_action read_in_era(struct reader *reader, const char *method)
{
	const struct oci_node *meta = member_of(reader->params, "_meta");
	const char *revision = text_of(member_of(meta, MCP_META "protocolVersion"));
	const char *agreed = reader->session->revision;
	if (equals(method, "initialize"))
		return read_handshake(reader);
	bool is_old = !revision || (agreed && equals(revision, agreed));
	if (is_old && equals(method, "ping"))
		return MCP_PING;
	if (is_old && agreed)
		return read_method(reader, method);

	reader->call.is_modern = true;
	reader->call.revision = revision;
	if (revision && !equals(revision, MCP_MODERN_REVISION))
		return refuse(reader, MCP_UNSUPPORTED_REVISION, "this protocol version is not supported");
	if (!revision || !is_a(member_of(meta, MCP_META "clientCapabilities"), OCI_NODE_OBJECT))
		return refuse(reader, MCP_INVALID_PARAMS,
			      "send initialize first, or give " MCP_META "protocolVersion and " MCP_META
			      "clientCapabilities in _meta");
	return read_method(reader, method);
}

static enum mcp_action read_message(struct reader *reader, const struct oci_node *message)
{
	const char *method = text_of(member_of(message, "method"));
	const struct oci_node *id = find_member(message, "id");
	reader->call.id = read_id(id);
	if (!message)
		return refuse(reader, MCP_PARSE_ERROR, "the line is not JSON");
	if (method ? !id : member_of(message, "result") || member_of(message, "error"))
		return MCP_IGNORE;
	if (!method || !equals(text_of(member_of(message, "jsonrpc")), "2.0") ||
	    (!reader->call.id.text && !reader->call.id.number.set))
		return refuse(
			reader, MCP_INVALID_REQUEST,
			"a request is an object with jsonrpc \"2.0\", a method, and a string or an integer as its id");
	if (reader->params && !is_a(reader->params, OCI_NODE_OBJECT))
		return refuse(reader, MCP_INVALID_PARAMS, "params must be an object");
	return read_in_era(reader, method);
}

struct mcp_call mcp_read_call(struct oci_arena *arena, struct mcp_session *session,
			      const struct oci_node *message)
{
	struct reader reader = { arena, session, member_of(message, "params") };
	enum mcp_action action = read_message(&reader, message);
	reader.call.action = action;
	reader.call.needs_id = mcp_needs_id(session);
	return reader.call;
}
