#include "doctor/mcp/catalog.h"

#include "doctor/mcp/call.h"
#include "protocol/desk.h"
#include "sys/text/json_member.h"
#include "sys/text/names.h"

void catalog_write_identity(struct oci_writer *out, const char *key)
{
	member_object(out, key, true);
	member_text(out, "name", "cleat-doctor");
	member_text(out, "version", PACKAGE_VERSION);
	oci_write_end_object(out);
}

void catalog_write_capabilities(struct oci_writer *out)
{
	member_object(out, "capabilities", true);
	member_object(out, "tools", true);
	oci_write_end_object(out);
	member_object(out, "resources", true);
	oci_write_end_object(out);
	oci_write_end_object(out);
	member_text(
		out, "instructions",
		"You are running in a sandbox. When a host cannot be reached, a file, program or variable is "
		"missing, a write is refused or a process is killed, call " MCP_DOCTOR_TOOL
		" before you change any code. If the sandbox is the cause, say what you need with " MCP_REQUEST_TOOL
		", and tell the user.");
}

/* Leaves the schema's properties open. */
static void begin_tool(struct oci_writer *out, const char *name, bool only_reads, const char *description)
{
	oci_write_begin_object(out);
	member_text(out, "name", name);
	member_text(out, "description", description);
	member_object(out, "annotations", true);
	member_bool(out, "readOnlyHint", only_reads);
	member_bool(out, "destructiveHint", false);
	oci_write_end_object(out);
	member_object(out, "inputSchema", true);
	member_text(out, "type", "object");
	member_object(out, "properties", true);
}

static void begin_property(struct oci_writer *out, const char *name, const char *type,
			   const char *description)
{
	member_object(out, name, true);
	member_text(out, "type", type);
	member_text(out, "description", description);
}

static void write_doctor_tool(struct oci_writer *out)
{
	static const char *const descriptions[FINDING_KIND_COUNT] = {
		[FINDING_HOST] = "Hosts to connect to, as NAME or NAME:PORT. The default port is 443.",
		[FINDING_PATH] =
			"Files or folders that should be readable. The answer says if they are writable.",
		[FINDING_PROGRAM] = "Programs that should be in PATH, or paths of programs.",
		[FINDING_ENV] = "Names of environment variables that should be set. No value is ever shown.",
		[FINDING_PORT] = "Ports of localhost on which a server should listen.",
	};
	begin_tool(
		out, MCP_DOCTOR_TOOL, true,
		"Tells whether the sandbox, rather than the code, is why something fails. Reports its limits "
		"and what is left of them, what is shared and writable, and its network rules, and checks "
		"whatever is named. A remedy is a flag of `cleat sandbox`, which only the sandbox's caller can add.");
	for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
		begin_property(out, finding_names[kind].list, "array", descriptions[kind]);
		member_number(out, "maxItems", true, MCP_MOST_TARGETS);
		member_object(out, "items", true);
		member_text(out, "type", kind == FINDING_PORT ? "integer" : "string");
		oci_write_end_object(out);
		oci_write_end_object(out);
	}
	oci_write_end_object(out);
	member_bool(out, "additionalProperties", false);
	oci_write_end_object(out);
	oci_write_end_object(out);
}

static void write_text_property(struct oci_writer *out, const char *name, size_t longest,
				const char *description)
{
	begin_property(out, name, "string", description);
	member_number(out, "minLength", true, 1);
	member_number(out, "maxLength", true, longest);
	oci_write_end_object(out);
}

static void write_request_tool(struct oci_writer *out)
{
	const char *kinds[] = { DESK_REQUEST_KINDS };
	const char *required[] = { "kind", "target", "reason" };
	begin_tool(
		out, MCP_REQUEST_TOOL, false,
		"Leaves a note for whoever started the sandbox, about something that it lacks. This grants "
		"nothing, and the running sandbox will not change: do not wait for it. Put no secret in it.");
	begin_property(out, "kind", "string", "What sort of thing is needed.");
	member_strings(out, "enum", &(struct oci_strings){ kinds, COUNT(kinds) });
	oci_write_end_object(out);
	write_text_property(
		out, "target", DESK_TARGET_LONGEST,
		"The thing itself, such as example.com:443, a path, or the name of a variable or limit.");
	write_text_property(out, "reason", DESK_REASON_LONGEST, "Why the task needs it, in a sentence.");
	oci_write_end_object(out);
	member_strings(out, "required", &(struct oci_strings){ required, COUNT(required) });
	oci_write_end_object(out);
	oci_write_end_object(out);
}

void catalog_write_tools(struct oci_writer *out)
{
	member_array(out, "tools", true);
	write_doctor_tool(out);
	write_request_tool(out);
	oci_write_end_array(out);
}

static void write_resource(struct oci_writer *out, const char *key, const char *uri, const char *name,
			   const char *description)
{
	oci_write_begin_object(out);
	member_text(out, key, uri);
	member_text(out, "name", name);
	member_text(out, "description", description);
	member_text(out, "mimeType", "application/json");
	oci_write_end_object(out);
}

void catalog_write_resources(struct oci_writer *out)
{
	member_array(out, "resources", true);
	write_resource(out, "uri", MCP_DOCTOR_URI, "doctor",
		       "The status, and the checks that the policy expects.");
	write_resource(out, "uri", MCP_STATUS_URI, "status",
		       "The sandbox's limits, shares and network rules.");
	write_resource(out, "uri", MCP_REQUESTS_URI, "requests",
		       "What has been asked of the sandbox's caller.");
	oci_write_end_array(out);
}

void catalog_write_templates(struct oci_writer *out)
{
	member_array(out, "resourceTemplates", true);
	write_resource(out, "uriTemplate", MCP_HOSTS_URI "{host}", "host",
		       "Whether NAME or NAME:PORT can be reached. Reading it makes a connection.");
	oci_write_end_array(out);
}
