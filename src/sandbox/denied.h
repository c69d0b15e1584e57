/* The entries of a report's `denied`: what a command has run into, and what would allow it. */
#pragma once

#include "libocispec/arena.h"
#include "sandbox/network/refusals.h"
#include "supervise/ending.h"

/* All text is safe to print. */
struct denied {
	const char *kind, *target;
	uint64_t count;
	const char *remedy;
	const char *reason;        /* a word for programs to test, or null */
	struct oci_bool sensitive; /* for a path: the remedy has a warning */
	const char *what;          /* the start of a sentence for people, which the remedy ends */
};
struct denied_list OCI_LIST(struct denied);

struct denied denied_from_refusal(struct oci_arena *arena, const struct refusal *refusal);

/* Adds what every report has: the limits that were hit, and then what the network has refused. */
void denied_add_limits(struct oci_arena *arena, struct denied_list *list, const struct ending *ending);
void denied_add_refusals(struct oci_arena *arena, struct denied_list *list, const struct refusals *refusals);

/* The lines that --why prints, with no final newline; or null if there is nothing to say. */
const char *denied_describe(struct oci_arena *arena, const struct ending *ending);
