/* A query from the sandbox, and its answer. */
#include <strings.h>

#include "sandbox/egress/dns.h"
#include "tests/fuzz/fuzz.h"

enum { HEADER_SIZE = 12 };

/* The name that was judged is, label for label, the one that was asked for. */
static void check_name(const uint8_t *label, const char *name)
{
	for (; *label; label += 1 + *label) {
		assert(strcspn(name, ".") == *label &&
		       strncasecmp(name, (const char *)label + 1, *label) == 0);
		name += *label + (name[*label] == '.');
	}
	assert(!*name);
}

static void fuzz(struct oci_arena *arena, struct oci_text input)
{
	(void)arena;
	struct dns_query query;
	if (!dns_read_query((const uint8_t *)input.bytes, input.length, &query))
		return;
	assert(query.length <= input.length);
	uint8_t message[DNS_LARGEST_MESSAGE];
	memcpy(message, input.bytes, query.length);
	if (*query.name.text)
		check_name(message + HEADER_SIZE, query.name.text);

	size_t length = dns_write_answer(message, &query, true, &address_loopbacks[input.length % 2]);
	assert(length > query.length && length <= sizeof(message) && memcmp(message, input.bytes, 2) == 0);
	assert(memcmp(message + HEADER_SIZE, input.bytes + HEADER_SIZE, query.length - HEADER_SIZE) == 0);
	assert(!dns_read_query(message, length, &query));
}
