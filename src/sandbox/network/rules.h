/* The rules of --allow, and the one evaluator of what they permit. Pure. */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/types.h"
#include "sandbox/network/host_name.h"
#include "sys/error.h"

struct ports OCI_LIST(uint16_t);
bool ports_have(struct ports ports, uint16_t port);

struct rule {
	enum {
		RULE_NAME,
		RULE_BELOW_NAME, /* *.name */
		RULE_RANGE,      /* an address is a range of one */
		RULE_LOCALHOST,
	} kind;
	struct host_name name;
	struct range range;
	struct ports ports;
	bool names_ports; /* they are not the defaults */
};
struct rules OCI_LIST(struct rule);

/* The error has no field yet. */
int rule_parse(struct oci_arena *arena, const char *text, struct rule *rule, struct error *err);

/* Whether a rule is about the host's loopback, which is reached through the sandbox's own. */
bool rule_is_for_loopback(const struct rule *rule);

/* Whether the name is allowed on this port; or, for 0, on any. Only such a name is ever looked up. */
bool rules_allow_name(struct rules rules, const struct host_name *name, uint16_t port);

/* Whether a command may dial this by its address. No range opens the loopback. */
bool rules_allow_endpoint(struct rules rules, struct endpoint endpoint);

/* The host, as far as the next function needs to know it. */
struct own_addresses {
	bool (*has)(void *context, struct address address);
	void *context;
};

/*
 * Whether an allowed name may lead to this. If it is not public, or is the host's own, or wraps such an
 * address, a rule has to name that too. A rule that lists ports does so only for those.
 */
bool rules_allow_resolved(struct rules rules, struct endpoint endpoint, struct own_addresses own);

/* The rule that would allow a destination, in the form that --allow takes; or empty, if none can. */
struct destination_text rule_for(const struct destination *destination);
