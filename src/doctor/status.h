/* What the keeper's desk says about the sandbox, and the requests that it takes. See protocol/desk.h. */
#pragma once

#include "libocispec/schema.h"
#include "sandbox/network/rules.h"

struct status_limit {
	bool set;
	double limit;
	struct oci_double left;
};

enum status_limit_kind {
	STATUS_TIMEOUT,
	STATUS_CPU_TIME,
	STATUS_MEMORY,
	STATUS_PIDS,
	STATUS_OUTPUT,
	STATUS_LIMIT_COUNT,
};

struct status_limits {
	bool set;
	struct status_limit of[STATUS_LIMIT_COUNT];
};

struct status_share {
	const char *path;
	bool writable;
};

struct status_network {
	const char *mode;
	struct oci_strings allow;
	struct oci_u32s published;
	bool upstream_proxy;
};

struct status_request {
	const char *kind, *target, *reason;
	uint64_t count;
};
struct status_requests OCI_LIST(struct status_request);

struct status {
	const char *why_unknown; /* if the desk has not answered, in which case all the rest is zero */
	const char *backend, *isolation;
	bool kept;
	struct status_scopes {
		struct status_limits sandbox, command;
	} limits;
	struct OCI_LIST(struct status_share) shares;
	struct oci_strings hidden, devices, permits, variables;
	struct status_network network;
	struct rules rules;
	struct status_requests expect; /* these have only a kind and a target */
	struct status_requests requests;
};

/* The fields of the first are in the order of enum status_limit_kind. */
extern const struct oci_schema status_limits_schema, status_share_schema, status_network_schema,
	status_request_schema;

struct status status_ask(struct oci_arena *arena);

bool status_has_mode(const struct status *status, const char *mode);

/* Returns null, or why the request has not been recorded. No text may hold a tab or a newline. */
const char *status_file_request(struct oci_arena *arena, const struct status_request *request);
