/* Addresses, names, rules and the network's plan. No address here is ever dialled. */
#include <string.h>

#include "libocispec/list.h"
#include "sandbox/network/layout.h"
#include "sandbox/network/plan.h"
#include "sandbox/network/refusals.h"
#include "sandbox/policy.h"
#include "sys/text/strings.h"
#include "tests/unit/support.h"

static struct address address_of(const char *text)
{
	struct address address = { 0 };
	if (!address_parse(text, strlen(text), &address))
		fail_msg("no address: %s", text);
	return address;
}

static struct destination destination_of(const char *text)
{
	struct destination destination;
	if (!destination_parse(text, strlen(text), &destination))
		fail_msg("no destination: %s", text);
	return destination;
}

static struct rules rules_of(struct oci_arena *arena, const char *texts)
{
	struct rules rules = { 0 };
	struct oci_strings words = strings_split(arena, texts, " ");
	for_each(text, words) {
		struct rule rule;
		if (rule_parse(arena, *text, &rule, &(struct error){ 0 }) < 0)
			fail_msg("no rule: %s", *text);
		list_add(arena, &rules, rule);
	}
	return rules;
}

/* Each range is tried at both of its ends, and just beyond them. */
static void addresses_have_their_kinds(void **state)
{
	(void)state;
	static const char *const samples[] = {
		[ADDRESS_PUBLIC] =
			"1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 "
			"168.63.129.17 169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 "
			"192.0.2.1 192.167.255.255 192.169.0.0 198.18.0.1 198.51.100.1 203.0.113.1 "
			"223.255.255.255 2000:: 2001:2::1 2001:200:: 2001:db8::1 3fff::1 ::ffff:203.0.113.1",
		[ADDRESS_LOOPBACK] = "127.0.0.0 127.255.255.255 ::1 ::ffff:127.0.0.1 ::ffff:7f00:1",
		[ADDRESS_PRIVATE] =
			"10.0.0.0 10.255.255.255 100.64.0.0 100.100.100.200 100.127.255.255 168.63.129.16 "
			"169.254.0.0 169.254.169.254 169.254.255.255 172.16.0.0 172.31.255.255 192.0.0.0 "
			"192.0.0.255 192.88.99.1 192.168.0.0 192.168.255.255 240.0.0.0 255.255.255.254 "
			"64:ff9b:1::1 100::1 1fff::1 2001:1::1 2001:1ff::1 4000:: 5f00::1 fc00:: "
			"fd00:ec2::254 fe80::1 fec0::1 ::ffff:169.254.169.254",
		[ADDRESS_UNUSABLE] =
			"0.0.0.0 0.255.255.255 224.0.0.0 239.255.255.255 255.255.255.255 :: ::2 ::169.254.169.254 ::ffff:0:0 ff02::1",
	};
	scoped_arena arena = { 0 };
	for (size_t kind = 0; kind < COUNT(samples); kind++) {
		struct oci_strings texts = strings_split(&arena, samples[kind], " ");
		for_each(text, texts)
			if (address_kind(address_of(*text)) != kind)
				fail_msg("%s is not of kind %zu", *text, kind);
	}
}

static void wrapped_addresses_are_found(void **state)
{
	(void)state;
	static const char *const samples[][2] = {
		{ "::ffff:0:10.1.2.3", " 10.1.2.3" },
		{ "64:ff9b::10.1.2.3", " 10.1.2.3" },
		{ "64:ff9b:1::10.1.2.3", " 10.1.2.3" },
		{ "2002:a01:203::1", " 10.1.2.3" },
		{ "2001:db8::5efe:10.1.2.3", " 10.1.2.3" },
		{ "2001:db8::200:5efe:10.1.2.3", " 10.1.2.3" },
		{ "2001:0:c000:201::f5fe:fdfc", " 192.0.2.1 10.1.2.3" },
		{ "2001:0:c000:201:0:5efe:f5fe:fdfc", " 245.254.253.252 192.0.2.1 10.1.2.3" },
		{ "2001:db8::10.1.2.3", "" },
		{ "10.1.2.3", "" },
		{ "::1", "" },
	};
	scoped_arena arena = { 0 };
	for (size_t i = 0; i < COUNT(samples); i++) {
		struct address wrapped[ADDRESS_MOST_WRAPPED];
		size_t count = address_unwrap(address_of(samples[i][0]), wrapped);
		const char *found = "";
		for (size_t each = 0; each < count; each++)
			found = oci_format(&arena, "%s %s", found, address_format(wrapped[each], false).text);
		assert_string_equal(found, samples[i][1]);
	}
}

static void destinations_have_one_spelling(void **state)
{
	(void)state;
	static const char *const good[][2] = {
		{ "Example.COM.:0443", "example.com:443" },
		{ "_a-b.1.x2", "_a-b.1.x2" },
		{ "a.0xg:65535", "a.0xg:65535" },
		{ "[::FFFF:7f00:1]:1", "127.0.0.1:1" },
		{ "[2001:DB8:0::1]:22", "[2001:db8::1]:22" },
	};
	for (size_t i = 0; i < COUNT(good); i++) {
		struct destination destination = destination_of(good[i][0]);
		assert_string_equal(destination_format(&destination).text, good[i][1]);
	}
	scoped_arena arena = { 0 };
	struct oci_strings bad = strings_split(
		&arena,
		". .a a..b a.. a: a:0 a:65536 a:4294967376 a:+1 a:1:2 :80 127.1 2130706433 0X7F000001 "
		"0177.0.0.1 1.2.3.4. a.1 a.0x [a.test] [1.2.3.4] [::1 [::1]x [] ::1 [fe80::1%a.test] "
		"u@a.test a.test/ a%2eb a\\b a\tb a\r\nb *.a m\u00fcnchen.de a\u3002b",
		" ");
	for_each(text, bad)
		if (destination_parse(*text, strlen(*text), &(struct destination){ 0 }))
			fail_msg("accepted %s", *text);
	assert_false(destination_parse("", 0, &(struct destination){ 0 }));
	assert_false(destination_parse("b.test\0.a.test", 14, &(struct destination){ 0 }));
	assert_false(destination_parse("1.2.3.4\0.a", 10, &(struct destination){ 0 }));
}

static void names_have_their_limits(void **state)
{
	(void)state;
	struct host_name name;
	char text[HOST_NAME_LONGEST + 1];
	memset(text, 'a', sizeof(text));
	assert_true(host_name_parse(text, 63, &name));
	assert_false(host_name_parse(text, 64, &name));
	text[63] = text[127] = text[191] = '.';
	assert_true(host_name_parse(text, HOST_NAME_LONGEST, &name));
	assert_false(host_name_parse(text, HOST_NAME_LONGEST + 1, &name));
	text[HOST_NAME_LONGEST] = '.';
	assert_true(host_name_parse(text, HOST_NAME_LONGEST + 1, &name));
}

static void assert_verdicts(struct rules rules, const char *destinations, bool expected)
{
	scoped_arena arena = { 0 };
	struct oci_strings texts = strings_split(&arena, destinations, " ");
	for_each(text, texts) {
		struct destination to = destination_of(*text);
		if (expected != (*to.name.text ? rules_allow_name(rules, &to.name, to.endpoint.port)
					       : rules_allow_endpoint(rules, to.endpoint)))
			fail_msg("%s %s", expected ? "refused" : "allowed", *text);
	}
}

static void rules_allow_what_they_name(void **state)
{
	(void)state;
	static const struct {
		const char *rules, *allowed, *refused;
	} samples[] = {
		{ "", "", "a.test a.test:80 192.0.2.1:80" },
		{ "A.test.", "a.test a.test:80 A.TEST.:443", "a.test:22 b.a.test ba.test a.test.b test" },
		{ "*.a.test", "b.a.test:80 c.b.a.test:443", "a.test ba.test b.a.test:22" },
		{ "a.test:22,8443 b.test", "a.test:22 a.test:8443", "a.test:443 b.test:22" },
		{ "192.0.2.1", "192.0.2.1:80 [::ffff:c000:201]:443",
		  "192.0.2.1:22 192.0.2.0:80 [::192.0.2.1]:80" },
		{ "10.0.0.0/9:22", "10.0.0.0:22 10.127.255.255:22", "10.128.0.0:22 10.0.0.1:80" },
		{ "::ffff:10.0.0.0/104", "10.255.0.1:80", "11.0.0.0:80" },
		{ "0.0.0.0/0", "192.0.2.1:80 10.0.0.1:80",
		  "127.0.0.1:80 0.0.0.0:80 224.0.0.1:80 [2001:db8::1]:80" },
		{ "::/0", "[2001:db8::1]:80", "[::1]:80 [::]:80 192.0.2.1:80" },
		{ "2001:db8::1", "[2001:db8::1]:443", "[2001:db8::2]:443" },
		{ "[2001:db8::/32]:22 2001:db8::/32:23", "[2001:db8::1]:22 [2001:db8::1]:23",
		  "[2001:db9::]:22" },
		{ "localhost:5432", "127.0.0.1:5432 [::1]:5432", "127.0.0.2:5432 127.0.0.1:80" },
		{ "127.0.0.2:1", "127.0.0.2:1", "127.0.0.1:1 [::1]:1" },
		{ "126.0.0.0/7", "126.0.0.1:80", "127.0.0.1:80" },
	};
	scoped_arena arena = { 0 };
	for (size_t i = 0; i < COUNT(samples); i++) {
		struct rules rules = rules_of(&arena, samples[i].rules);
		assert_verdicts(rules, samples[i].allowed, true);
		assert_verdicts(rules, samples[i].refused, false);
	}
}

static void bad_rules_get_their_remedy(void **state)
{
	(void)state;
	static const char *const samples[][2] = {
		{ "", "give one name" },
		{ "a.test,b.test", "give one name" },
		{ "a.test/path", "give one name" },
		{ "a*.test", "give one name" },
		{ "*.", "give one name" },
		{ "127.1", "give one name" },
		{ "10.0.0.0/33", "give one name" },
		{ "[192.0.2.1]:80", "give one name" },
		{ "fe80::1%eth0", "give one name" },
		{ "*", "--network host" },
		{ "*:443", "--network host" },
		{ "https://a.test", "not a URL" },
		{ "https://user:secret@a.test", "not a URL" },
		{ "m\u00fcnchen.de", "in ASCII" },
		{ "a.test:", "ports from 1" },
		{ "a.test:80,", "ports from 1" },
		{ "a.test:80-90", "ports from 1" },
		{ "10.1.2.3/8", "as 10.0.0.0/8," },
		{ "::ffff:10.1.2.3/104", "as 10.0.0.0/8," },
		{ "2001:db8::1/32", "as 2001:db8::/32," },
		{ "0.0.0.0", "no host's address" },
		{ "127.0.0.0/8:5432", "each loopback address" },
		{ "::1:5432", "[::1]:5432" },
		{ "::1:54321", "[::1]:5432" },
		{ ".a.test", "*.example.com" },
	};
	scoped_arena arena = { 0 };
	for (size_t i = 0; i < COUNT(samples); i++) {
		struct error err = { 0 };
		assert_int_equal(rule_parse(&arena, samples[i][0], &(struct rule){ 0 }, &err), -1);
		assert_contains(err.remedy, samples[i][1]);
		assert_null(strstr(err.message, "secret"));
	}
}

static bool is_own(void *context, struct address address)
{
	(void)context;
	return address_equals(address, address_of("203.0.113.1"));
}

static void a_name_leads_only_to_what_is_public_or_named(void **state)
{
	(void)state;
	static const struct {
		const char *rules, *endpoint;
		bool is_allowed;
	} samples[] = {
		{ "", "203.0.113.2:22", true },
		{ "", "[64:ff9b::203.0.113.2]:22", true },
		{ "", "203.0.113.1:22", false },
		{ "", "[64:ff9b::203.0.113.1]:22", false },
		{ "", "169.254.169.254:80", false },
		{ "", "[64:ff9b::169.254.169.254]:80", false },
		{ "", "[2002:7f00:1::]:80", false },
		{ "", "[2001:0:c000:201::80ff:fffe]:80", false },
		{ "203.0.113.1", "203.0.113.1:22", true },
		{ "10.0.0.0/8", "10.0.0.1:22", true },
		{ "10.0.0.0/8", "[64:ff9b::10.0.0.1]:22", true },
		{ "10.0.0.0/8:443", "10.0.0.1:22", false },
		{ "0.0.0.0/0", "127.0.0.1:80", false },
		{ "0.0.0.0/0", "0.0.0.0:80", false },
		{ "localhost", "127.0.0.1:22", false },
		{ "localhost:22", "[::1]:22", true },
	};
	scoped_arena arena = { 0 };
	for (size_t i = 0; i < COUNT(samples); i++)
		if (rules_allow_resolved(rules_of(&arena, samples[i].rules),
					 destination_of(samples[i].endpoint).endpoint,
					 (struct own_addresses){ is_own }) != samples[i].is_allowed)
			fail_msg("wrong about %s under \"%s\"", samples[i].endpoint, samples[i].rules);
}

static void the_suggested_rule_is_the_shortest(void **state)
{
	(void)state;
	static const char *const samples[][2] = {
		{ "a.test:443", "a.test" },
		{ "a.test:22", "a.test:22" },
		{ "[2001:db8::1]:80", "2001:db8::1" },
		{ "[2001:db8::1]:22", "[2001:db8::1]:22" },
		{ "localhost:80", "localhost:80" },
		{ "127.0.0.1:443", "127.0.0.1:443" },
		{ "0.0.0.0:80", "" },
		{ "[ff02::1]:22", "" },
	};
	for (size_t i = 0; i < COUNT(samples); i++) {
		struct destination destination = destination_of(samples[i][0]);
		assert_string_equal(rule_for(&destination).text, samples[i][1]);
	}
}

static void publications_are_read(void **state)
{
	(void)state;
	static const char *const good[][2] = {
		{ "8080:3000", "127.0.0.1:8080" },
		{ "localhost:8080:3000", "127.0.0.1:8080" },
		{ "0.0.0.0:1:3000", "0.0.0.0:1" },
		{ "[::]:8080:3000", "[::]:8080" },
	};
	static const char *const bad[] = { "",
					   "8080",
					   ":3000",
					   "0:3000",
					   "8080:",
					   "8080:65536",
					   "8080:3000/udp",
					   "127.0.0.1:3000",
					   "a.test:8080:3000",
					   "::1:8080:3000",
					   "http://u:secret@a" };
	struct publication publication;
	struct error err = { 0 };
	for (size_t i = 0; i < COUNT(good); i++) {
		assert_int_equal(publication_parse(good[i][0], &publication, &err), 0);
		struct destination outside = { .endpoint = publication.outside };
		assert_string_equal(destination_format(&outside).text, good[i][1]);
		assert_int_equal(publication.inside, 3000);
	}
	for (size_t i = 0; i < COUNT(bad); i++)
		if (publication_parse(bad[i], &publication, &err) == 0 || strstr(err.message, "secret"))
			fail_msg("accepted or quoted %s", bad[i]);
}

static void proxy_urls_are_read_and_never_quoted(void **state)
{
	(void)state;
	static const char *const good[][3] = {
		{ "http://p.test", "p.test:80", "none" },
		{ "HTTP://[2001:db8::1]:3128/", "[2001:db8::1]:3128", "none" },
		{ "http://u@p.test:1", "p.test:1", "dTo=" },
		{ "http://u:p@p.test:1", "p.test:1", "dTpw" },
		{ "http://u:%40@p.test:1", "p.test:1", "dTpA" },
		{ "http://u:@/@p.test:1", "p.test:1", "dTpALw==" },
		{ "http://u:%4@p.test:1", "p.test:1", "dTolNA==" },
		{ "http://u:%0d%0A%00@p.test:1", "p.test:1", "dToNCgA=" },
	};
	static const char *const bad[] = { "",
					   "u:secret@p.test:1",
					   "https://u:secret@p.test",
					   "socks5://u:secret@p.test",
					   "http://u:secret",
					   "http://u:secret@",
					   "http://u:secret@p.test:0",
					   "http://u:secret@p.test/x.pac" };
	scoped_arena arena = { 0 };
	struct upstream_proxy proxy;
	struct error err = { 0 };
	for (size_t i = 0; i < COUNT(good); i++) {
		assert_int_equal(upstream_proxy_parse(&arena, good[i][0], &proxy, &err), 0);
		assert_string_equal(destination_format(&proxy.destination).text, good[i][1]);
		assert_string_equal(proxy.credentials ? proxy.credentials : "none", good[i][2]);
	}
	for (size_t i = 0; i < COUNT(bad); i++)
		if (upstream_proxy_parse(&arena, bad[i], &proxy, &err) == 0 || strstr(err.message, "secret"))
			fail_msg("accepted or quoted %s", bad[i]);
}

/* Returns the counts of the plan that these policies make, or the error. "|" parts them. */
static const char *plan_of(struct oci_arena *arena, const char *policies)
{
	struct sandbox_origins origins = { 0 };
	struct sandbox_choices choices;
	struct network_plan plan;
	struct error err = { 0 };
	struct oci_strings texts = strings_split(arena, policies, "|");
	for_each(text, texts) {
		struct sandbox_origin *origin = oci_new(arena, struct sandbox_origin, 1);
		assert_int_equal(sandbox_policy_parse(arena, (const char *const[]){ NULL }, "p.json",
						      support_json(arena, *text), origin, &err),
				 0);
		list_add(arena, &origins, origin);
	}
	if (sandbox_choose(arena, origins, &choices, &err) < 0 ||
	    network_plan(arena, &choices, &plan, &err) < 0)
		return oci_format(arena, "%s", err.message);
	return oci_format(arena, "%zu rules, %zu ports, %zu published", plan.rules.count, plan.ports.count,
			  plan.publications.count);
}

static void policies_are_combined(void **state)
{
	(void)state;
	static const char *const samples[][2] = {
		{ "{'allow':[]}", "0 rules, 0 ports, 0 published" },
		{ "{'allow':['a','b:443,22','localhost:1']}", "3 rules, 3 ports, 0 published" },
		{ "{'publish':['1:2']}|{'publish':['127.0.0.1:1:2','3:2']}",
		  "0 rules, 0 ports, 2 published" },
		{ "{'allow':['a'],'publish':['1:2']}|{'network':'none'}", "0 rules, 0 ports, 0 published" },
		{ "{'allow':['a']}|{'network':'none','allow':['b:1']}|{'allow':['c:2']}",
		  "2 rules, 2 ports" },
		{ "{'publish':['1:2']}|{'network':'none','allow':['localhost:2']}",
		  "1 rules, 0 ports, 0 published" },
		{ "{'publish':['1:2'],'allow':['localhost:2']}", "publish: in the sandbox, port 2 leads" },
		{ "{'publish':['1:2','1:3']}", "publish: 127.0.0.1:1 leads to port 2 already" },
		{ "{'allow':['a b']}|{'network':'none'}", "allow: invalid rule" },
		{ "{'allow':[]}|{'network':'host'}", "allow: it does not go with --network host" },
		{ "{'network':'host','publish':['1:2']}", "publish: it does not go with" },
		{ "{'network':'host','upstreamProxy':'http://p'}", "upstreamProxy: it does not go with" },
	};
	scoped_arena arena = { 0 };
	for (size_t i = 0; i < COUNT(samples); i++)
		assert_contains(plan_of(&arena, samples[i][0]), samples[i][1]);

	const char *rule = "a:1";
	for (int port = 2; port <= 256; port++)
		rule = oci_format(&arena, "%s,%d", rule, port);
	assert_contains(plan_of(&arena, oci_format(&arena, "{'allow':['%s','b:1']}", rule)), "256 ports, 0");
	assert_contains(plan_of(&arena, oci_format(&arena, "{'allow':['%s','b']}", rule)), "more than 256");
}

static void refusals_are_counted_and_bounded(void **state)
{
	(void)state;
	struct refusals refusals = { 0 };
	for (unsigned i = 0; i < 2 * (REFUSALS_MOST + 3); i++) {
		struct destination target = { { "a.test" }, { .port = (uint16_t)(1 + i / 2) } };
		refusals_add(&refusals, &(struct refusal){ REFUSAL_NOT_ALLOWED, destination_format(&target),
							   rule_for(&target), 1 });
	}
	assert_int_equal(refusals.count, REFUSALS_MOST);
	assert_int_equal(refusals.items[0].count, 2);
	assert_int_equal(refusals.unlisted, 6);
	assert_string_equal(refusal_remedy(&refusals.items[0]).text, "add --allow a.test:1");
	assert_contains(refusal_remedy(&(struct refusal){ REFUSAL_NOT_ALLOWED }).text, "no rule can allow");
}

static void the_relays_refusals_are_not_trusted(void **state)
{
	(void)state;
	struct refusals sent;
	struct refusals merged = { 0 };
	memset(&sent, '\x1b', sizeof(sent));
	sent.items[1].reason = REFUSAL_NOT_TCP;
	refusals_merge(&merged, &sent);
	assert_int_equal(merged.count, 1);
	assert_int_equal(strspn(merged.items[0].target.text, "?"), sizeof(struct destination_text) - 1);
	assert_null(strchr(refusal_remedy(merged.items).text, '\x1b'));
}

static void the_layout_numbers_its_addresses(void **state)
{
	(void)state;
	assert_string_equal(address_format(layout_address(0, LAYOUT_GATEWAY_NUMBER), false).text,
			    LAYOUT_GATEWAY);
	assert_int_equal(layout_number(address_of("198.19.1.2")), 0x10102);
	assert_int_equal(layout_number(address_of("2001:2::1:102")), 0x10102);
	assert_int_equal(layout_number(address_of("198.20.1.2")), 0);
	assert_int_equal(layout_number(address_of("2001:2::2:102")), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addresses_have_their_kinds),
		cmocka_unit_test(wrapped_addresses_are_found),
		cmocka_unit_test(destinations_have_one_spelling),
		cmocka_unit_test(names_have_their_limits),
		cmocka_unit_test(rules_allow_what_they_name),
		cmocka_unit_test(bad_rules_get_their_remedy),
		cmocka_unit_test(a_name_leads_only_to_what_is_public_or_named),
		cmocka_unit_test(the_suggested_rule_is_the_shortest),
		cmocka_unit_test(publications_are_read),
		cmocka_unit_test(proxy_urls_are_read_and_never_quoted),
		cmocka_unit_test(policies_are_combined),
		cmocka_unit_test(refusals_are_counted_and_bounded),
		cmocka_unit_test(the_relays_refusals_are_not_trusted),
		cmocka_unit_test(the_layout_numbers_its_addresses),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
