#include "sandbox/egress/dns.h"

#include <string.h>

enum { HEADER_SIZE = 12, LONGEST_NAME = 255, LONGEST_LABEL = 63, CLASS_INTERNET = 1, NO_SUCH_NAME = 3 };
enum { IS_ANSWER = 0x80, OPERATION = 0x78, WANTS_RECURSION = 0x01, HAS_RECURSION = 0x80 };

/* Short, because a name's stand-in is given to another once there have been very many. */
enum { SECONDS_TO_LIVE = 60 };

bool dns_read_query(const uint8_t *message, size_t length, struct dns_query *query)
{
	if (length <= HEADER_SIZE || message[2] & (IS_ANSWER | OPERATION) || message[4] != 0 ||
	    message[5] != 1)
		return false;
	char text[LONGEST_NAME];
	size_t used = 0;
	size_t at = HEADER_SIZE;
	bool has_inner_dot = false;
	for (size_t size = message[at++]; size; size = message[at++]) {
		/* A larger size marks a pointer, for which a single question has no use. */
		if (size > LONGEST_LABEL || size >= length - at || used + size + 1 >= sizeof(text))
			return false;
		has_inner_dot |= memchr(message + at, '.', size) != NULL;
		memcpy(text + used, message + at, size);
		used += size;
		text[used++] = '.';
		at += size;
	}
	if (length - at < 4)
		return false;
	*query = (struct dns_query){ .length = at + 4 };
	if (message[at + 2] == 0 && message[at + 3] == CLASS_INTERNET)
		query->type = (uint16_t)(message[at] << 8 | message[at + 1]);
	if (!has_inner_dot)
		host_name_parse(text, used, &query->name);
	return true;
}

size_t dns_write_answer(uint8_t *message, const struct dns_query *query, bool name_exists,
			const struct address *address)
{
	message[2] = IS_ANSWER | (message[2] & WANTS_RECURSION);
	message[3] = HAS_RECURSION | (name_exists ? 0 : NO_SUCH_NAME);
	memset(message + 6, 0, HEADER_SIZE - 6);
	if (!address)
		return query->length;

	message[7] = 1; /* the number of answers */
	bool is_v4 = address_is_v4(*address);
	uint8_t size = is_v4 ? sizeof(struct in_addr) : sizeof(struct in6_addr);
	/* The record's name is a pointer to that of the question. */
	const uint8_t record[] = { 0xc0, HEADER_SIZE,     0, is_v4 ? DNS_TYPE_A : DNS_TYPE_AAAA,
				   0,    CLASS_INTERNET,  0, 0,
				   0,    SECONDS_TO_LIVE, 0, size };
	memcpy(message + query->length, record, sizeof(record));
	memcpy(message + query->length + sizeof(record), address->bytes + sizeof(*address) - size, size);
	return query->length + sizeof(record) + size;
}
