/* What in a plan weakens the isolation. These are facts about the config, not a verdict on it. */
#pragma once

#include "config/plan.h"

struct weakness {
	const char *code; /* never changes, because programs rely on it; docs/troubleshooting.md lists all */
	const char *path; /* of the field in the config */
	const char *message;
};
struct weaknesses OCI_LIST(struct weakness);

struct weaknesses weaknesses_find(struct oci_arena *arena, const struct plan *plan, const struct host *host);
