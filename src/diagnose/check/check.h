/* `cleat check`: what this host can enforce, found by trying; and what is wrong with a config here. */
#pragma once

#include "container/container.h"

struct finding {
	const char *name;
	const char *status; /* one of the three below */
	const char *reason, *remedy;
};
struct findings OCI_LIST(struct finding);
#define FINDING_OK "ok"
#define FINDING_MISSING "missing"
#define FINDING_UNKNOWN "unknown"

struct problems OCI_LIST(struct error);

struct check {
	bool supported;
	const char *reason, *remedy;
	struct findings backends, capabilities;
	struct problems problems; /* with a bundle */
};

/* rt has not been opened, as a failure to do so is a finding too. The caller has called self_protect. */
void check_host(struct runtime *rt, struct check *check);

/* After check_host. Runs nothing and changes nothing. */
void check_bundle(struct runtime *rt, const struct create_options *options, struct check *check);

const char *check_json(struct oci_arena *arena, const struct check *check);
