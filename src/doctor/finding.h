/* One check, and what has come of it. Pure. */
#pragma once

#include "libocispec/list.h"
#include "sandbox/network/host_name.h"

enum finding_kind {
	FINDING_HOST,
	FINDING_PATH,
	FINDING_PROGRAM,
	FINDING_ENV,
	FINDING_PORT,
	FINDING_KIND_COUNT
};

/* A kind's name in a flag, in `expect` and in a request; and the key of its list in JSON. */
struct finding_names {
	const char *one, *list;
};
extern const struct finding_names finding_names[FINDING_KIND_COUNT];

/* Returns FINDING_KIND_COUNT for a name that no kind has. */
enum finding_kind finding_kind_named(const char *name);

enum verdict {
	VERDICT_UNKNOWN,
	VERDICT_OK,
	VERDICT_BLOCKED,
	VERDICT_DNS_FAILED,
	VERDICT_UNREACHABLE,
	VERDICT_MISSING,
	VERDICT_HIDDEN,
	VERDICT_UNUSABLE,
	VERDICT_CLOSED,
};
const char *verdict_name(enum verdict verdict);

struct finding {
	enum finding_kind kind;
	const char *target;             /* as it was given */
	struct destination destination; /* of a host or a port */
	bool is_expected;

	enum verdict verdict;
	const char *detail;
	const char *remedy; /* or null */
	bool is_writable;   /* of a path */
};
struct findings OCI_LIST(struct finding);

/*
 * Adds a check, unless the list has it. Returns null, or what a target of that kind has to be. That text does
 * not quote the target, which may hold a secret.
 */
const char *findings_add(struct oci_arena *arena, struct findings *findings, enum finding_kind kind,
			 const char *target, bool is_expected);

void finding_conclude(struct finding *finding, enum verdict verdict, const char *detail, const char *remedy);

/* Whether a remedy can show this word as it is. A shell reads it as one word, and a flag as one path. */
bool finding_is_plain(const char *word);

bool findings_are_ok(struct findings findings);
