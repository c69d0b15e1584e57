#include "sandbox/network/refusals.h"

#include <stdio.h>
#include <string.h>

static const struct {
	const char *name;
	const char *remedy; /* the detail follows it */
} reasons[REFUSAL_REASON_COUNT] = {
	[REFUSAL_NOT_ALLOWED] = { "not-allowed", "add --allow " },
	[REFUSAL_PRIVATE_ADDRESS] = { "private-address",
				      "the name leads to a private address or to this host; if that is meant, add --allow " },
	[REFUSAL_WRONG_NAME] = { "wrong-name",
				 "a connection to another host showed this name; connect to the name itself, with --allow " },
	[REFUSAL_UNREADABLE] = { "unreadable",
				 "send a well-formed host name, TLS handshake or HTTP request" },
	[REFUSAL_NOT_TCP] = { "not-tcp", "no rule lets UDP out; use TCP, or --network host" },
	[REFUSAL_UPSTREAM_PROXY] = { "upstream-proxy", "check --upstream-proxy: " },
	[REFUSAL_TOO_MANY] = { "too-many", "open fewer connections at once, or raise `ulimit -Hn`" },
	[REFUSAL_RELAY_DIED] = { "relay-died", "the network's relay has died; start the sandbox again" },
};

void refusals_add(struct refusals *refusals, const struct refusal *refusal)
{
	for (struct refusal *listed = refusals->items; listed < refusals->items + refusals->count; listed++)
		if (listed->reason == refusal->reason &&
		    strcmp(listed->target.text, refusal->target.text) == 0) {
			listed->count += refusal->count;
			return;
		}
	if (refusals->count < REFUSALS_MOST)
		refusals->items[refusals->count++] = *refusal;
	else
		refusals->unlisted += refusal->count;
}

static void make_printable(struct destination_text *text)
{
	text->text[sizeof(text->text) - 1] = '\0';
	for (char *byte = text->text; *byte; byte++)
		if (*byte < ' ' || *byte > '~' || *byte == '"' || *byte == '\\')
			*byte = '?';
}

void refusals_merge(struct refusals *refusals, const struct refusals *sent)
{
	refusals->unlisted += sent->unlisted;
	for (size_t i = 0; i < sent->count && i < REFUSALS_MOST; i++) {
		struct refusal refusal = sent->items[i];
		make_printable(&refusal.target);
		make_printable(&refusal.detail);
		if ((unsigned)refusal.reason < REFUSAL_REASON_COUNT)
			refusals_add(refusals, &refusal);
	}
}

const char *refusal_reason_name(enum refusal_reason reason)
{
	return reasons[reason].name;
}

struct refusal_remedy refusal_remedy(const struct refusal *refusal)
{
	struct refusal_remedy remedy;
	bool lacks_rule = !*refusal->detail.text && refusal->reason <= REFUSAL_WRONG_NAME;
	snprintf(remedy.text, sizeof(remedy.text), "%s%s",
		 lacks_rule ? "no rule can allow the address that this leads to"
			    : reasons[refusal->reason].remedy,
		 refusal->detail.text);
	return remedy;
}
