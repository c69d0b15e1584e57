/* As much of DNS as it takes to answer the sandbox's questions for addresses. Nothing is forwarded. Pure. */
#pragma once

#include "sandbox/network/host_name.h"

enum { DNS_LARGEST_MESSAGE = 512, DNS_TYPE_A = 1, DNS_TYPE_AAAA = 28 };

struct dns_query {
	struct host_name name; /* empty if it is no host name */
	uint16_t type;
	size_t length; /* of the header and the question */
};

/* Returns false for anything but a plain query with one question. */
bool dns_read_query(const uint8_t *message, size_t length, struct dns_query *query);

/*
 * Turns the query in message, which has room for DNS_LARGEST_MESSAGE, into its answer, and returns the
 * length. address is null if the name has none of that type.
 */
size_t dns_write_answer(uint8_t *message, const struct dns_query *query, bool name_exists,
			const struct address *address);
