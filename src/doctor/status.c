#include "doctor/status.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

#include "libocispec/list.h"
#include "protocol/desk.h"
#include "sandbox/guest/label.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/unix_socket.h"

static const struct oci_field limit_fields[] = {
	{ "limit", OCI_VALUE(struct status_limit, limit), .required = true },
	{ "left", OCI_VALUE(struct status_limit, left) },
};
static const struct oci_schema limit_schema = OCI_OPTIONAL_SCHEMA(struct status_limit, limit_fields);

static const struct oci_field limits_fields[STATUS_LIMIT_COUNT] = {
	{ "timeoutSeconds", OCI_OBJECT(struct status_limits, of[STATUS_TIMEOUT], limit_schema) },
	{ "cpuSeconds", OCI_OBJECT(struct status_limits, of[STATUS_CPU_TIME], limit_schema) },
	{ "memoryBytes", OCI_OBJECT(struct status_limits, of[STATUS_MEMORY], limit_schema) },
	{ "pids", OCI_OBJECT(struct status_limits, of[STATUS_PIDS], limit_schema) },
	{ "outputBytes", OCI_OBJECT(struct status_limits, of[STATUS_OUTPUT], limit_schema) },
};
const struct oci_schema status_limits_schema = OCI_OPTIONAL_SCHEMA(struct status_limits, limits_fields);

static const struct oci_field scopes_fields[] = {
	{ "sandbox", OCI_OBJECT(struct status_scopes, sandbox, status_limits_schema) },
	{ "command", OCI_OBJECT(struct status_scopes, command, status_limits_schema) },
};
static const struct oci_schema scopes_schema = OCI_SCHEMA(struct status_scopes, scopes_fields);

static const struct oci_field share_fields[] = {
	{ "path", OCI_VALUE(struct status_share, path), .required = true },
	{ "writable", OCI_VALUE(struct status_share, writable), .always = true },
};
const struct oci_schema status_share_schema = OCI_SCHEMA(struct status_share, share_fields);

static const struct oci_field network_fields[] = {
	{ "mode", OCI_VALUE(struct status_network, mode), .required = true },
	{ "allow", OCI_VALUE(struct status_network, allow), .always = true },
	{ "published", OCI_VALUE(struct status_network, published), .always = true },
	{ "upstreamProxy", OCI_VALUE(struct status_network, upstream_proxy), .always = true },
};
const struct oci_schema status_network_schema = OCI_SCHEMA(struct status_network, network_fields);

static const struct oci_field request_fields[] = {
	{ "kind", OCI_VALUE(struct status_request, kind), .required = true },
	{ "target", OCI_VALUE(struct status_request, target), .required = true },
	{ "reason", OCI_VALUE(struct status_request, reason), .always = true },
	{ "count", OCI_VALUE(struct status_request, count), .always = true },
};
const struct oci_schema status_request_schema = OCI_SCHEMA(struct status_request, request_fields);

static const struct oci_field status_fields[] = {
	{ "backend", OCI_VALUE(struct status, backend), .required = true },
	{ "isolation", OCI_VALUE(struct status, isolation), .required = true },
	{ "kept", OCI_VALUE(struct status, kept) },
	{ "limits", OCI_OBJECT(struct status, limits, scopes_schema), .required = true },
	{ "shares", OCI_OBJECT_LIST(struct status, shares, status_share_schema) },
	{ "hidden", OCI_VALUE(struct status, hidden) },
	{ "devices", OCI_VALUE(struct status, devices) },
	{ "network", OCI_OBJECT(struct status, network, status_network_schema), .required = true },
	{ "permits", OCI_VALUE(struct status, permits) },
	{ "variables", OCI_VALUE(struct status, variables) },
	{ "expect", OCI_OBJECT_LIST(struct status, expect, status_request_schema) },
	{ "requests", OCI_OBJECT_LIST(struct status, requests, status_request_schema) },
};
static const struct oci_schema status_schema = OCI_SCHEMA(struct status, status_fields);

struct receipt {
	bool recorded;
	const char *error;
};
static const struct oci_field receipt_fields[] = {
	{ "recorded", OCI_VALUE(struct receipt, recorded) },
	{ "error", OCI_VALUE(struct receipt, error) },
};
static const struct oci_schema receipt_schema = OCI_SCHEMA(struct receipt, receipt_fields);

/* Returns null, or what went wrong. The socket is non-blocking at first, as a full backlog would stall us. */
static const char *ask_desk(struct oci_arena *arena, const char *line, const struct oci_schema *schema,
			    void *document)
{
	const struct timeval longest = { .tv_sec = 5 * DESK_PATIENCE_MS / 1000 };
	struct oci_text answer;
	scoped_fd desk = label_connect(DESK_SOCKET, getpid());
	if (desk < 0 || fcntl(desk, F_SETFL, 0) < 0 ||
	    setsockopt(desk, SOL_SOCKET, SO_RCVTIMEO, &longest, sizeof(longest)) < 0 ||
	    socket_send(desk, line, strlen(line), NULL, 0) < 0 ||
	    file_read_fd(arena, desk, OCI_MAX_SIZE, &answer) < 0)
		return oci_format(arena, "cleat does not answer at " DESK_SOCKET ": %s", strerror(errno));
	if (oci_read(arena, schema, answer, document, NULL, &(struct oci_error){ 0 }) < 0)
		return "the answer from " DESK_SOCKET " cannot be read";
	return NULL;
}

struct status status_ask(struct oci_arena *arena)
{
	struct status status = { 0 };
	const char *failure = ask_desk(arena, DESK_STATUS "\n", &status_schema, &status);
	if (failure)
		return (struct status){ failure };
	for_each(text, status.network.allow) {
		struct rule rule;
		if (rule_parse(arena, *text, &rule, &(struct error){ 0 }) < 0)
			return (struct status){ "a rule from " DESK_SOCKET " cannot be read" };
		list_add(arena, &status.rules, rule);
	}
	return status;
}

bool status_has_mode(const struct status *status, const char *mode)
{
	return status->network.mode && strcmp(status->network.mode, mode) == 0;
}

const char *status_file_request(struct oci_arena *arena, const struct status_request *request)
{
	struct receipt receipt = { 0 };
	const char *line = oci_format(arena, DESK_REQUEST "\t%s\t%s\t%s\n", request->kind, request->target,
				      request->reason);
	const char *failure = ask_desk(arena, line, &receipt_schema, &receipt);
	if (failure || receipt.recorded)
		return failure;
	return receipt.error ? receipt.error : "cleat has given no reason";
}
