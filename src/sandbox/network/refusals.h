/* What a sandbox's network has refused, as a bounded list. The relay fills one in, and a report shows one. */
#pragma once

#include "sandbox/network/host_name.h"

enum refusal_reason {
	REFUSAL_NOT_ALLOWED,
	REFUSAL_PRIVATE_ADDRESS, /* an allowed name leads to one */
	REFUSAL_WRONG_NAME,      /* the connection shows another name than the one that was dialled */
	REFUSAL_UNREADABLE,      /* a name, or the TLS or HTTP in which one could hide */
	REFUSAL_NOT_TCP,
	REFUSAL_UPSTREAM_PROXY,
	REFUSAL_TOO_MANY, /* connections or look-ups at once */
	REFUSAL_RELAY_DIED,
	REFUSAL_REASON_COUNT,
};

struct refusal {
	enum refusal_reason reason;
	struct destination_text target;
	/* The rule that would permit it; for REFUSAL_UPSTREAM_PROXY, what went wrong; or empty. */
	struct destination_text detail;
	uint64_t count;
};

enum { REFUSALS_MOST = 32 };

struct refusals {
	size_t count;
	uint64_t unlisted; /* the attempts for which there was no room */
	struct refusal items[REFUSALS_MOST];
};

void refusals_add(struct refusals *refusals, const struct refusal *refusal);

/* Adds a list that the relay has sent, trusting none of its bytes. */
void refusals_merge(struct refusals *refusals, const struct refusals *sent);

const char *refusal_reason_name(enum refusal_reason reason);

/* One line. If a rule would help, the line ends with "--allow RULE". */
struct refusal_remedy {
	char text[512];
};
struct refusal_remedy refusal_remedy(const struct refusal *refusal);
