#include "sandbox/network/plan.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "libocispec/list.h"

/* Each port takes a socket of the relay's. */
enum { MOST_PORTS = 256, MOST_PUBLICATIONS = 256, LONGEST_URL = 4096 };

int publication_parse(const char *text, struct publication *publication, struct error *err)
{
	const char *last = strrchr(text, ':');
	size_t length = last ? (size_t)(last - text) : 0;
	struct destination outside = { .endpoint.address = address_loopbacks[0] };
	bool is_read = last && port_parse(last + 1, strlen(last + 1), &publication->inside) &&
		       (port_parse(text, length, &outside.endpoint.port) ||
			(destination_parse(text, length, &outside) && outside.endpoint.port));
	if (is_read && strcmp(outside.name.text, "localhost") == 0) {
		outside.name = (struct host_name){ "" };
		outside.endpoint.address = address_loopbacks[0];
	}
	publication->outside = outside.endpoint;
	if (is_read && !*outside.name.text)
		return 0;
	suggest(err,
		"give the host's port and the sandbox's, as in 8080:3000, 0.0.0.0:8080:3000 or [::1]:8080:3000");
	/* A URL may hold a password. */
	if (strchr(text, '@'))
		return fail(err, ERROR_INVALID_VALUE, "invalid value, with an \"@\" in it");
	return fail(err, ERROR_INVALID_VALUE, "invalid value \"%s\"", text);
}

/* Undoes the percent-encoding in place, and returns the new length. */
static size_t decode(char *text, size_t length)
{
	size_t kept = 0;
	for (size_t i = 0; i < length; i++) {
		bool is_escape = text[i] == '%' && i + 2 < length && isxdigit((unsigned char)text[i + 1]) &&
				 isxdigit((unsigned char)text[i + 2]);
		if (is_escape) {
			text[kept++] =
				(char)strtol((const char[]){ text[i + 1], text[i + 2], '\0' }, NULL, 16);
			i += 2;
		} else {
			text[kept++] = text[i];
		}
	}
	return kept;
}

static const char *encode_base64(struct oci_arena *arena, const unsigned char *bytes, size_t length)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	char *text = oci_new(arena, char, (length + 2) / 3 * 4 + 1);
	for (size_t at = 0; at < length; at += 3) {
		uint32_t group = 0;
		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (at + i < length ? bytes[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			text[at / 3 * 4 + i] =
				(char)(at + i <= length ? digits[group >> (18 - 6 * i) & 63] : '=');
	}
	return text;
}

static const char *read_credentials(struct oci_arena *arena, const char *text, size_t length)
{
	char *plain = oci_format(arena, memchr(text, ':', length) ? "%.*s" : "%.*s:", (int)length, text);
	return encode_base64(arena, (const unsigned char *)plain, decode(plain, strlen(plain)));
}

static int refuse_url(enum error_code code, const char *message, struct error *err)
{
	suggest(err,
		"write it like http://proxy.example.com:3128, or http://USER:PASSWORD@proxy.example.com:3128");
	return fail(err, code, "%s", message);
}

int upstream_proxy_parse(struct oci_arena *arena, const char *text, struct upstream_proxy *proxy,
			 struct error *err)
{
	static const char scheme[] = "http://";
	if (strncasecmp(text, scheme, strlen(scheme)) != 0)
		return refuse_url(strstr(text, "://") ? ERROR_UNSUPPORTED : ERROR_INVALID_VALUE,
				  "the URL must start with http://", err);
	text += strlen(scheme);
	const char *at = strrchr(text, '@');
	const char *host = at ? at + 1 : text;
	size_t length = strcspn(host, "/");
	*proxy = (struct upstream_proxy){ .set = true };
	if (strlen(text) > LONGEST_URL || (host[length] && host[length + 1]) ||
	    !destination_parse(host, length, &proxy->destination))
		return refuse_url(ERROR_INVALID_VALUE, "the URL is not that of a proxy", err);
	if (!proxy->destination.endpoint.port)
		proxy->destination.endpoint.port = 80;
	if (at)
		proxy->credentials = read_credentials(arena, text, (size_t)(at - text));
	return 0;
}

/* A later --network none takes back what an earlier policy has allowed. */
static bool is_taken_back(const struct sandbox_choices *choices, const struct sandbox_value *value)
{
	const struct sandbox_origin *closing = sandbox_chosen(choices->network).origin;
	for_each(origin, choices->origins)
		if (*origin == closing || *origin == value->origin)
			return closing && *origin != closing;
	return false;
}

/* Notes the ports of the rule that has just been added. */
static int add_ports(struct oci_arena *arena, const struct sandbox_value *value, struct network_plan *plan,
		     struct error *err)
{
	const struct rule *rule = list_last(&plan->rules);
	for_each(port, rule->ports)
		if (!rule_is_for_loopback(rule) && !ports_have(plan->ports, *port) &&
		    plan->ports.count <= MOST_PORTS)
			list_add(arena, &plan->ports, *port);
	if (plan->ports.count <= MOST_PORTS && rule->ports.count <= MOST_PORTS)
		return 0;
	return fail_value(err, ERROR_INVALID_VALUE, value, "the rules name more than %d ports", MOST_PORTS);
}

static int plan_rules(struct oci_arena *arena, const struct sandbox_choices *choices,
		      struct network_plan *plan, struct error *err)
{
	for_each(value, choices->allow) {
		struct rule rule;
		if (rule_parse(arena, value->text, &rule, err) < 0)
			return sandbox_blame(value, err);
		if (is_taken_back(choices, value))
			continue;
		list_add(arena, &plan->rules, rule);
		if (add_ports(arena, value, plan, err) < 0)
			return -1;
	}
	return 0;
}

static bool leads_to_host(struct rules rules, uint16_t port)
{
	return rules_allow_endpoint(rules, (struct endpoint){ address_loopbacks[0], port }) ||
	       rules_allow_endpoint(rules, (struct endpoint){ address_loopbacks[1], port });
}

static const struct publication *find_published(const struct network_plan *plan, struct endpoint outside)
{
	for_each(earlier, plan->publications)
		if (address_equals(earlier->outside.address, outside.address) &&
		    earlier->outside.port == outside.port)
			return earlier;
	return NULL;
}

static int plan_publications(struct oci_arena *arena, const struct sandbox_choices *choices,
			     struct network_plan *plan, struct error *err)
{
	for_each(value, choices->publish) {
		struct publication publication = { .given = value };
		if (publication_parse(value->text, &publication, err) < 0)
			return sandbox_blame(value, err);
		/* A policy and a flag may both ask for the same. */
		const struct publication *earlier = find_published(plan, publication.outside);
		if (is_taken_back(choices, value) || (earlier && earlier->inside == publication.inside))
			continue;
		if (earlier) {
			suggest(err, "give each of the sandbox's ports its own port on the host");
			return fail_value(
				err, ERROR_CONFLICT, value, "%s leads to port %u already",
				destination_format(&(struct destination){ .endpoint = earlier->outside })
					.text,
				earlier->inside);
		}
		if (leads_to_host(plan->rules, publication.inside)) {
			suggest(err, "let the sandbox's server use another port");
			return fail_value(err, ERROR_CONFLICT, value,
					  "in the sandbox, port %u leads to the host's localhost:%u",
					  publication.inside, publication.inside);
		}
		if (plan->publications.count == MOST_PUBLICATIONS)
			return fail_value(err, ERROR_INVALID_VALUE, value, "more than %d ports",
					  MOST_PUBLICATIONS);
		list_add(arena, &plan->publications, publication);
	}
	return 0;
}

/* An empty list counts too: it allows nothing, which the host's network could not keep to. */
static int refuse_on_host_network(const struct sandbox_choices *choices, struct error *err)
{
	const char *key = choices->publish.count ? "publish" : NULL;
	if (choices->upstream_proxy.count)
		key = "upstreamProxy";
	for_each(origin, choices->origins)
		if ((*origin)->settings.allow.items)
			key = "allow";
	if (!key)
		return 0;
	suggest(err, "leave out one of the two: the host's network is open in both directions");
	error_set(err, ERROR_CONFLICT, 0, NULL, "it does not go with --network host");
	return sandbox_blame_option(choices, key, err);
}

int network_plan(struct oci_arena *arena, const struct sandbox_choices *choices, struct network_plan *plan,
		 struct error *err)
{
	*plan = (struct network_plan){ 0 };
	if (sandbox_chosen(choices->network).number == NETWORK_HOST)
		return refuse_on_host_network(choices, err);
	if (plan_rules(arena, choices, plan, err) < 0 || plan_publications(arena, choices, plan, err) < 0)
		return -1;
	struct sandbox_value proxy = sandbox_chosen(choices->upstream_proxy);
	if (proxy.text && upstream_proxy_parse(arena, proxy.text, &plan->proxy, err) < 0)
		return sandbox_blame(&proxy, err);
	return 0;
}
