/* The messages of the relay's own services: DNS, with its stand-ins for names, and CONNECT. */
#include <stdio.h>
#include <string.h>

#include "sandbox/egress/dns.h"
#include "sandbox/egress/stand_ins.h"
#include "sandbox/egress/tunnel.h"
#include "sandbox/network/layout.h"
#include "sys/text/names.h"
#include "tests/unit/support.h"

#define BYTES(literal) \
	{ \
		literal, sizeof(literal) - 1 \
	}
#define QUERY "id\1\0\0\1\0\0\0\0\0\0"
#define QUESTION "\1A\4test\0\0\1\0\1"
#define EDNS_QUERY "id\1\x20\0\1\0\0\0\0\0\1" QUESTION "\0\0\x29\x04\xd0\0\0\0\0\0\0"

static void queries_are_read(void **state)
{
	(void)state;
	static const struct {
		struct oci_text message;
		const char *name; /* null if there is to be no answer */
		uint16_t type;
	} samples[] = {
		{ BYTES(QUERY QUESTION), "a.test", DNS_TYPE_A },
		{ BYTES(EDNS_QUERY), "a.test", DNS_TYPE_A },
		{ BYTES(QUERY "\1a\0\0\x1c\0\1"), "a", DNS_TYPE_AAAA },
		{ BYTES(QUERY "\1a\0\0\1\0\3"), "a", 0 },
		{ BYTES(QUERY "\0\0\1\0\1"), "", DNS_TYPE_A },
		{ BYTES(QUERY "\6a.test\0\0\1\0\1"), "", DNS_TYPE_A },
		{ BYTES(QUERY "\2b\0\4test\0\0\1\0\1"), "", DNS_TYPE_A },
		{ BYTES(QUERY "\xc0\x0c\0\1\0\1") },
		{ BYTES("id\x81\0\0\1\0\0\0\0\0\0" QUESTION) },
		{ BYTES("id\x28\0\0\1\0\0\0\0\0\0" QUESTION) },
		{ BYTES("id\1\0\0\2\0\0\0\0\0\0" QUESTION QUESTION) },
	};
	struct dns_query query;
	for (size_t i = 0; i < COUNT(samples); i++) {
		struct oci_text message = samples[i].message;
		bool is_read = dns_read_query((const uint8_t *)message.bytes, message.length, &query);
		assert_int_equal(is_read, samples[i].name != NULL);
		if (!is_read)
			continue;
		assert_string_equal(query.name.text, samples[i].name);
		assert_int_equal(query.type, samples[i].type);
	}
	for (size_t length = 0; length < samples[0].message.length; length++)
		assert_false(dns_read_query((const uint8_t *)samples[0].message.bytes, length, &query));
}

/* The question keeps its capitals, which some resolvers check. */
static void queries_are_answered(void **state)
{
	(void)state;
	const struct {
		bool name_exists;
		const struct address *address;
		struct oci_text answer;
	} samples[] = {
		{ false, NULL, BYTES("id\x81\x83\0\1\0\0\0\0\0\0" QUESTION) },
		{ true, NULL, BYTES("id\x81\x80\0\1\0\0\0\0\0\0" QUESTION) },
		{ true, &address_loopbacks[0],
		  BYTES("id\x81\x80\0\1\0\1\0\0\0\0" QUESTION "\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4\x7f\0\0\1") },
		{ true, &address_loopbacks[1],
		  BYTES("id\x81\x80\0\1\0\1\0\0\0\0" QUESTION "\xc0\x0c\0\x1c\0\1\0\0\0\x3c\0\x10"
			"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1") },
	};
	for (size_t i = 0; i < COUNT(samples); i++) {
		uint8_t message[DNS_LARGEST_MESSAGE] = EDNS_QUERY;
		struct dns_query query;
		assert_true(dns_read_query(message, sizeof(EDNS_QUERY) - 1, &query));
		assert_int_equal(
			dns_write_answer(message, &query, samples[i].name_exists, samples[i].address),
			samples[i].answer.length);
		assert_memory_equal(message, samples[i].answer.bytes, samples[i].answer.length);
	}
}

static void a_name_keeps_its_stand_in_until_there_are_too_many(void **state)
{
	(void)state;
	static struct stand_ins all;
	struct host_name name = { "first" };
	uint32_t number = stand_ins_number(&all, &name);
	assert_int_equal(stand_ins_number(&all, &name), number);
	for (size_t family = 0; family < LAYOUT_FAMILIES; family++) {
		struct endpoint dialled = { layout_address(family, number), 22 };
		assert_string_equal(stand_ins_find(&all, dialled).name.text, "first");
		assert_int_equal(stand_ins_find(&all, dialled).endpoint.port, 22);
		dialled.address = layout_address(family, number + 1);
		assert_string_equal(stand_ins_find(&all, dialled).name.text, "");
	}
	for (unsigned i = 1; i < STAND_INS_MOST; i++) {
		snprintf(name.text, sizeof(name.text), "%u.test", i);
		struct endpoint dialled = { layout_address(0, stand_ins_number(&all, &name)) };
		assert_in_range(dialled.address.bytes[15], 1, 254);
		assert_string_equal(stand_ins_find(&all, dialled).name.text, name.text);
	}
	for (uint32_t unused = number + 254; unused <= number + 255; unused++)
		assert_string_equal(
			stand_ins_find(&all, (struct endpoint){ layout_address(0, unused) }).name.text, "");
	assert_int_equal(stand_ins_number(&all, &(struct host_name){ "first" }), number);
	assert_int_equal(stand_ins_number(&all, &(struct host_name){ "last" }), number + 1);
}

static void heads_are_read(void **state)
{
	(void)state;
	static const struct {
		const char *head;
		unsigned as_request, as_answer;
	} samples[] = {
		{ "CONNECT a.test:443 HTTP/1.1\r\nHost: a.test\r\n\r\n", 0, 0 },
		{ "CONNECT [2001:db8::1]:22 HTTP/1.0\n\n", 0, 0 },
		{ "CONNECT a.test HTTP/1.1\r\n\r\n", 400, 0 },
		{ "CONNECT a.test:443\r\n\r\n", 400, 0 },
		{ "CONNECT a.test@b.test:443 HTTP/1.1\r\n\r\n", 400, 0 },
		{ "GET http://a.test/ HTTP/1.1\r\n\r\n", 405, 0 },
		{ "HTTP/1.0 200 OK\r\nVia: x\r\n\r\n", 405, 200 },
		{ "HTTP/1.1 407\n\n", 405, 407 },
		{ "HTTP/1.1 2000\r\n\r\n", 405, 0 },
		{ "HTTP/1.1 200\xff\r\n\r\n", 405, 0 },
		{ "HTTP/1.1 2\n\n", 405, 0 },
	};
	scoped_arena arena = { 0 };
	for (size_t i = 0; i < COUNT(samples); i++) {
		const char *head = oci_format(&arena, "%s\r\n\r\n", samples[i].head);
		size_t length = strlen(samples[i].head);
		assert_int_equal(tunnel_head_length(head, length - 1), 0);
		assert_int_equal(tunnel_head_length(head, strlen(head)), length);
		assert_int_equal(tunnel_read_request(head, length, &(struct destination){ 0 }),
				 samples[i].as_request);
		assert_int_equal(tunnel_read_status(head, length), samples[i].as_answer);
	}
}

static void heads_are_written(void **state)
{
	(void)state;
	char text[TUNNEL_LARGEST_HEAD];
	size_t length = tunnel_write_request(text, &(struct destination){ { "a.test" }, { .port = 22 } },
					     &(struct upstream_proxy){ .credentials = "dTpw" });
	assert_int_equal(length, strlen(text));
	assert_string_equal(
		text,
		"CONNECT a.test:22 HTTP/1.1\r\nHost: a.test:22\r\nProxy-Authorization: Basic dTpw\r\n\r\n");

	static const struct {
		struct refusal refusal;
		unsigned status;
		const char *part;
	} samples[] = {
		{ { REFUSAL_NOT_ALLOWED, { "a.test:22" }, { "a.test:22" } },
		  403,
		  "--allow a.test:22\r\nX-Cleat-Reason: not-allowed\r\n" },
		{ { REFUSAL_PRIVATE_ADDRESS, { "a.test:22" }, { "10.1.2.3:22" } },
		  403,
		  ": private-address\r\n" },
		{ { REFUSAL_UPSTREAM_PROXY, { "a.test:22" } }, 502, ": upstream-proxy\r\n" },
		{ { REFUSAL_TOO_MANY, { "a.test:22" } }, 503, ": too-many\r\n" },
	};
	scoped_arena arena = { 0 };
	for (size_t i = 0; i < COUNT(samples); i++) {
		length = tunnel_write_refusal(text, &samples[i].refusal);
		assert_int_equal(tunnel_read_status(text, length), samples[i].status);
		assert_contains(text, samples[i].part);
		assert_contains(text, oci_format(&arena, "Content-Length: %zu\r\n",
						 length - tunnel_head_length(text, length)));
		assert_null(strstr(text, "10.1.2.3"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(queries_are_read),
		cmocka_unit_test(queries_are_answered),
		cmocka_unit_test(a_name_keeps_its_stand_in_until_there_are_too_many),
		cmocka_unit_test(heads_are_read),
		cmocka_unit_test(heads_are_written),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
