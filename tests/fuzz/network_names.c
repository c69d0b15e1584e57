/* A host as a client or a user writes it: as a destination, a rule, a published port and a proxy's URL. */
#include <arpa/inet.h>

#include "sandbox/network/plan.h"
#include "tests/fuzz/fuzz.h"

static bool is_own(void *context, struct address address)
{
	(void)context;
	(void)address;
	return true;
}

/* No resolver takes a name for an address, and it has one spelling. */
static void check_name(const struct host_name *name)
{
	struct host_name again;
	bool is_read = host_name_parse(name->text, strlen(name->text), &again);
	assert(is_read && strcmp(name->text, again.text) == 0);
	assert(!name->text[strspn(name->text, "abcdefghijklmnopqrstuvwxyz0123456789-_.")]);
	assert(!inet_aton(name->text, &(struct in_addr){ 0 }));
}

static void check_suggested_rule(struct oci_arena *arena, const struct destination *to)
{
	struct destination_text text = rule_for(to);
	struct rule rule;
	struct rules rules = { &rule, 1 };
	if (!*text.text) {
		assert(address_kind(to->endpoint.address) == ADDRESS_UNUSABLE);
		return;
	}
	int result = rule_parse(arena, text.text, &rule, &(struct error){ 0 });
	assert(result == 0);
	if (strcmp(to->name.text, "localhost") == 0) {
		assert(rules_allow_endpoint(rules,
					    (struct endpoint){ address_loopbacks[0], to->endpoint.port }));
	} else if (*to->name.text) {
		assert(rules_allow_name(rules, &to->name, to->endpoint.port));
	} else {
		assert(rules_allow_endpoint(rules, to->endpoint));
		assert(rules_allow_resolved(rules, to->endpoint, (struct own_addresses){ is_own }));
		assert(!rules_allow_resolved((struct rules){ 0 }, to->endpoint,
					     (struct own_addresses){ is_own }));
	}
}

static void check_destination(struct oci_arena *arena, struct oci_text input)
{
	struct destination destination;
	struct destination again;
	if (!destination_parse(input.bytes, input.length, &destination))
		return;
	assert(strlen(input.bytes) == input.length);
	if (*destination.name.text)
		check_name(&destination.name);
	if (!destination.endpoint.port)
		destination.endpoint.port = 443;
	struct destination_text text = destination_format(&destination);
	bool is_read = destination_parse(text.text, strlen(text.text), &again);
	assert(is_read && strcmp(destination.name.text, again.name.text) == 0 &&
	       address_equals(destination.endpoint.address, again.endpoint.address) &&
	       destination.endpoint.port == again.endpoint.port);
	check_suggested_rule(arena, &destination);
}

/* Whatever comes before an "@" may be a password. */
static void check_error(const char *text, const struct error *err)
{
	assert(*err->message && *err->remedy);
	assert(!strchr(text, '@') || !strstr(err->message, "secret"));
	assert(!strstr(err->remedy, "secret"));
}

static void check_rule(struct oci_arena *arena, const char *text)
{
	struct rule rule;
	struct error err = { 0 };
	if (rule_parse(arena, text, &rule, &err) < 0) {
		check_error(text, &err);
		return;
	}
	struct rules rules = { &rule, 1 };
	assert(rule.ports.count && !ports_have(rule.ports, 0));
	uint16_t port = *rule.ports.items;
	assert(rules_allow_name(rules, &rule.name, port) == (rule.kind == RULE_NAME));
	assert(rule.kind != RULE_RANGE || range_has(rule.range, rule.range.base));
	for (size_t i = 0; i < 2; i++)
		assert(rule_is_for_loopback(&rule) ||
		       !rules_allow_endpoint(rules, (struct endpoint){ address_loopbacks[i], port }));
}

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	check_destination(arena, input);
	check_rule(arena, input.bytes);

	struct publication publication;
	struct error err = { 0 };
	if (publication_parse(input.bytes, &publication, &err) < 0)
		check_error(input.bytes, &err);
	else
		assert(publication.inside && publication.outside.port);

	struct upstream_proxy proxy;
	if (upstream_proxy_parse(arena, input.bytes, &proxy, &err) < 0)
		assert(!strstr(err.message, "secret") && !strstr(err.remedy, "secret"));
	else
		assert(proxy.destination.endpoint.port && !proxy.credentials == !strchr(input.bytes, '@'));
}
