/*
 * `cleat check`: finds out what this host can enforce by trying it, and what is wrong with a config or a
 * policy here.
 */
#pragma once

#include "container/container.h"
#include "diagnose/check/problems.h"

enum finding_status {
	FINDING_OK,
	FINDING_MISSING,
	FINDING_UNKNOWN, /* the question could not be put */
};

struct finding {
	const char *name;
	enum finding_status status;
	const char *reason, *remedy; /* the remedy is empty if there is nothing to do */
	enum error_code code;        /* only if the status is FINDING_MISSING */
};
struct findings OCI_LIST(struct finding);

struct check {
	/* FINDING_OK or FINDING_MISSING. It is on create and run, unless only a policy was asked about. */
	struct finding verdict;
	struct findings backends, capabilities;
	bool has_bundle, has_policy;
	struct problems problems; /* of the bundle */
	struct problems policy_problems;
};

/*
 * Pass a runtime that is not open yet, because a failure to open it is a finding too. Call self_protect
 * first, because this starts containers.
 */
void check_host(struct runtime *rt, struct check *check);

/* Call it after check_host. It neither runs the bundle nor changes anything. */
void check_bundle(struct runtime *rt, const struct create_options *options, struct check *check);

/* Call it last. The files are merged as `cleat sandbox` would, and their command is not run. */
void check_policy(const struct runtime *rt, struct oci_strings paths, struct check *check);

const char *check_status_name(enum finding_status status);
const char *check_json(struct oci_arena *arena, const struct check *check);
