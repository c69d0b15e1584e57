#include "sandbox/network/rules.h"

#include <string.h>

#include "libocispec/list.h"
#include "sys/text/number.h"

enum { HTTP_PORT = 80, HTTPS_PORT = 443 };

bool ports_have(struct ports ports, uint16_t port)
{
	for_each(each, ports)
		if (*each == port)
			return true;
	return false;
}

static int parse_ports(struct oci_arena *arena, const char *text, struct rule *rule, struct error *err)
{
	rule->names_ports = text;
	if (!text) {
		list_add(arena, &rule->ports, HTTP_PORT);
		list_add(arena, &rule->ports, HTTPS_PORT);
	}
	while (text) {
		size_t length = strcspn(text, ",");
		uint16_t port = 0;
		if (!port_parse(text, length, &port)) {
			suggest(err,
				"give ports from 1 to 65535, as in example.com:22 or example.com:443,8443");
			return -1;
		}
		list_add(arena, &rule->ports, port);
		text = text[length] ? text + length + 1 : NULL;
	}
	return 0;
}

static int parse_range(const char *host, struct rule *rule, struct error *err)
{
	struct range *range = &rule->range;
	size_t length = strcspn(host, "/");
	/* The length of a prefix goes by how the address is written. */
	unsigned skipped = memchr(host, ':', length) ? 0 : ADDRESS_V4_PREFIX;
	uint64_t bits = ADDRESS_BITS - skipped;
	if (!address_parse(host, length, &range->base) ||
	    (host[length] && !number_parse(host + length + 1, bits, &bits)))
		return -1;
	rule->kind = RULE_RANGE;
	range->bits = (unsigned)bits + skipped;
	struct address base = address_truncate(range->base, range->bits);
	if (!address_equals(base, range->base)) {
		suggest(err, "write the range as %s/%u, or leave out the slash for one address",
			address_format(base, false).text,
			range->bits - (address_is_v4(base) ? ADDRESS_V4_PREFIX : 0));
		return -1;
	}
	bool is_one = range->bits == ADDRESS_BITS;
	if (is_one && address_kind(base) == ADDRESS_UNUSABLE) {
		suggest(err, "that is no host's address; for a server on this one, write localhost:PORT");
		return -1;
	}
	/* Each loopback address takes a socket of its own in the sandbox. */
	if (!is_one && address_kind(base) == ADDRESS_LOOPBACK) {
		suggest(err, "name each loopback address by itself, as in localhost:5432 or 127.0.0.2:5432");
		return -1;
	}
	return 0;
}

static int parse_host(const char *host, struct rule *rule, struct error *err)
{
	bool is_wildcard = strncmp(host, "*.", 2) == 0;
	const char *name = is_wildcard ? host + 2 : host;
	if (!host_name_parse(name, strlen(name), &rule->name))
		return parse_range(host, rule, err);
	if (is_wildcard)
		rule->kind = RULE_BELOW_NAME;
	else
		rule->kind = strcmp(rule->name.text, "localhost") == 0 ? RULE_LOCALHOST : RULE_NAME;
	return 0;
}

/* Cuts off the ports. IPv6 has colons of its own, and so takes ports only after "]" or a prefix. */
static bool split_rule(char **host, const char **ports)
{
	char *text = *host;
	char *end = strchr(text, *text == '[' ? ']' : '/');
	char *colon = strchr(end ? end : text, ':');
	if (!end && colon != strrchr(text, ':'))
		colon = NULL;
	if (*text == '[') {
		if (!end || (end[1] && end[1] != ':') || !memchr(text, ':', (size_t)(end - text)))
			return false;
		*end = '\0';
		++*host;
	}
	if (colon)
		*colon = '\0';
	*ports = colon ? colon + 1 : NULL;
	return true;
}

static void suggest_form(const char *text, struct error *err)
{
	bool is_ascii = true;
	for (const char *byte = text; *byte; byte++)
		is_ascii &= (unsigned char)*byte < 0x80;
	if (strstr(text, "://"))
		suggest(err, "give the host alone, as in example.com or example.com:8443, and not a URL");
	else if (*text == '*' && (!text[1] || text[1] == ':'))
		suggest(err, "to allow everything, use --network host");
	else if (*text == '.' && text[1])
		suggest(err, "for the names below another, write *.example.com");
	else if (strncmp(text, "::1:", strlen("::1:")) == 0)
		suggest(err, "put an IPv6 address in brackets before a port, as in [::1]:5432");
	else if (!is_ascii)
		suggest(err, "write the name in ASCII, as in xn--mnchen-3ya.de");
	else if (!*err->remedy)
		suggest(err,
			"give one name, *.name, address or range, as in example.com, db.example.com:5432 or 10.0.0.0/8");
}

int rule_parse(struct oci_arena *arena, const char *text, struct rule *rule, struct error *err)
{
	*rule = (struct rule){ 0 };
	char *host = oci_copy(arena, text, strlen(text));
	const char *ports = NULL;
	if (split_rule(&host, &ports) && parse_host(host, rule, err) == 0 &&
	    parse_ports(arena, ports, rule, err) == 0)
		return 0;
	suggest_form(text, err);
	/* A URL may hold a password. */
	if (strchr(text, '@'))
		return fail(err, ERROR_INVALID_VALUE, "invalid rule, with an \"@\" in it");
	return fail(err, ERROR_INVALID_VALUE, "invalid rule \"%s\"", text);
}

bool rule_is_for_loopback(const struct rule *rule)
{
	return rule->kind == RULE_LOCALHOST ||
	       (rule->kind == RULE_RANGE && address_kind(rule->range.base) == ADDRESS_LOOPBACK);
}

static bool has_name(const struct rule *rule, const char *name)
{
	size_t length = strlen(name);
	size_t own = strlen(rule->name.text);
	if (rule->kind == RULE_BELOW_NAME)
		return length > own && name[length - own - 1] == '.' &&
		       strcmp(name + length - own, rule->name.text) == 0;
	return rule->kind == RULE_NAME && strcmp(name, rule->name.text) == 0;
}

bool rules_allow_name(struct rules rules, const struct host_name *name, uint16_t port)
{
	for_each(rule, rules)
		if (has_name(rule, name->text) && (!port || ports_have(rule->ports, port)))
			return true;
	return false;
}

static bool has_address(const struct rule *rule, struct address address)
{
	enum address_kind kind = address_kind(address);
	if (rule->kind == RULE_LOCALHOST)
		return address_equals(address, address_loopbacks[0]) ||
		       address_equals(address, address_loopbacks[1]);
	return rule->kind == RULE_RANGE && range_has(rule->range, address) && kind != ADDRESS_UNUSABLE &&
	       (kind != ADDRESS_LOOPBACK || rule_is_for_loopback(rule));
}

bool rules_allow_endpoint(struct rules rules, struct endpoint endpoint)
{
	for_each(rule, rules)
		if (has_address(rule, endpoint.address) && ports_have(rule->ports, endpoint.port))
			return true;
	return false;
}

static bool is_named(struct rules rules, struct address address, uint16_t port)
{
	for_each(rule, rules) {
		bool is_for_any_port = !rule->names_ports && rule->kind != RULE_LOCALHOST;
		if (has_address(rule, address) && (is_for_any_port || ports_have(rule->ports, port)))
			return true;
	}
	return false;
}

static bool is_elsewhere_and_public(struct address address, struct own_addresses own)
{
	return address_kind(address) == ADDRESS_PUBLIC && !own.has(own.context, address);
}

bool rules_allow_resolved(struct rules rules, struct endpoint endpoint, struct own_addresses own)
{
	struct address wrapped[ADDRESS_MOST_WRAPPED];
	if (is_named(rules, endpoint.address, endpoint.port))
		return true;
	for (size_t i = address_unwrap(endpoint.address, wrapped); i-- > 0;)
		if (!is_elsewhere_and_public(wrapped[i], own) && !is_named(rules, wrapped[i], endpoint.port))
			return false;
	return is_elsewhere_and_public(endpoint.address, own);
}

struct destination_text rule_for(const struct destination *destination)
{
	if (!*destination->name.text && address_kind(destination->endpoint.address) == ADDRESS_UNUSABLE)
		return (struct destination_text){ "" };
	struct destination shortest = *destination;
	bool is_loopback = *destination->name.text
				   ? strcmp(destination->name.text, "localhost") == 0
				   : address_kind(destination->endpoint.address) == ADDRESS_LOOPBACK;
	if (!is_loopback && (shortest.endpoint.port == HTTP_PORT || shortest.endpoint.port == HTTPS_PORT))
		shortest.endpoint.port = 0;
	return destination_format(&shortest);
}
