#include "sandbox/network/address.h"

#include <arpa/inet.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "sys/text/names.h"

#define V4_RANGE(a, b, c, d, bits) \
	{ \
		ADDRESS_V4(a, b, c, d), ADDRESS_V4_PREFIX + (bits) \
	}

const struct address address_loopbacks[2] = { ADDRESS_V4(127, 0, 0, 1), { { [15] = 1 } } };

static struct address from_v4(const void *bytes)
{
	struct address address = ADDRESS_V4(0, 0, 0, 0);
	memcpy(address.bytes + ADDRESS_V4_OFFSET, bytes, sizeof(struct in_addr));
	return address;
}

bool address_is_v4(struct address address)
{
	return memcmp(address.bytes, address_loopbacks[0].bytes, ADDRESS_V4_OFFSET) == 0;
}

bool address_equals(struct address a, struct address b)
{
	return memcmp(a.bytes, b.bytes, sizeof(a.bytes)) == 0;
}

bool address_parse(const char *bytes, size_t length, struct address *address)
{
	char text[INET6_ADDRSTRLEN] = "";
	struct in_addr v4;
	if (length >= sizeof(text) || memchr(bytes, '\0', length))
		return false;
	memcpy(text, bytes, length);
	if (inet_pton(AF_INET, text, &v4) != 1)
		return inet_pton(AF_INET6, text, address->bytes) == 1;
	*address = from_v4(&v4);
	return true;
}

struct address_text address_format(struct address address, bool in_brackets)
{
	struct address_text result = { "" };
	char plain[INET6_ADDRSTRLEN] = "";
	bool is_v4 = address_is_v4(address);
	inet_ntop(is_v4 ? AF_INET : AF_INET6, address.bytes + (is_v4 ? ADDRESS_V4_OFFSET : 0), plain,
		  sizeof(plain));
	snprintf(result.text, sizeof(result.text), in_brackets && !is_v4 ? "[%s]" : "%s", plain);
	return result;
}

struct address address_truncate(struct address address, unsigned bits)
{
	for (unsigned i = bits / CHAR_BIT; i < sizeof(address.bytes); i++)
		address.bytes[i] &= (uint8_t)(i == bits / CHAR_BIT ? 0xff00U >> bits % CHAR_BIT : 0);
	return address;
}

bool range_has(struct range range, struct address address)
{
	return address_is_v4(range.base) == address_is_v4(address) &&
	       address_equals(range.base, address_truncate(address, range.bits));
}

/*
 * The first row that fits counts. The ranges for documentation are public, so that tests can use them. So are
 * those for benchmarks, into which some VPN clients, and cleat itself, resolve every name.
 */
static const struct {
	struct range range;
	enum address_kind kind;
} kinds[] = {
	{ V4_RANGE(0, 0, 0, 0, 8), ADDRESS_UNUSABLE },
	{ V4_RANGE(10, 0, 0, 0, 8), ADDRESS_PRIVATE },
	{ V4_RANGE(100, 64, 0, 0, 10), ADDRESS_PRIVATE },
	{ V4_RANGE(127, 0, 0, 0, 8), ADDRESS_LOOPBACK },
	{ V4_RANGE(168, 63, 129, 16, 32), ADDRESS_PRIVATE }, /* Azure's host agent */
	{ V4_RANGE(169, 254, 0, 0, 16), ADDRESS_PRIVATE },
	{ V4_RANGE(172, 16, 0, 0, 12), ADDRESS_PRIVATE },
	{ V4_RANGE(192, 0, 0, 0, 24), ADDRESS_PRIVATE },
	{ V4_RANGE(192, 88, 99, 0, 24), ADDRESS_PRIVATE }, /* the nearest relay for 6to4 */
	{ V4_RANGE(192, 168, 0, 0, 16), ADDRESS_PRIVATE },
	{ V4_RANGE(224, 0, 0, 0, 4), ADDRESS_UNUSABLE },
	{ V4_RANGE(255, 255, 255, 255, 32), ADDRESS_UNUSABLE },
	{ V4_RANGE(240, 0, 0, 0, 4), ADDRESS_PRIVATE },
	{ V4_RANGE(0, 0, 0, 0, 0), ADDRESS_PUBLIC },
	{ { { { [15] = 1 } }, 128 }, ADDRESS_LOOPBACK },
	{ { { { 0 } }, 96 }, ADDRESS_UNUSABLE }, /* unspecified, and the withdrawn ::a.b.c.d */
	{ { { { 0xff } }, 8 }, ADDRESS_UNUSABLE },
	{ { { { 0x00, 0x64, 0xff, 0x9b } }, 96 }, ADDRESS_PUBLIC }, /* NAT64: what it wraps decides */
	{ { { { 0x20, 0x01, 0x00, 0x00 } }, 32 }, ADDRESS_PUBLIC }, /* Teredo: the same */
	{ { { { 0x20, 0x01, 0x00, 0x02 } }, 48 }, ADDRESS_PUBLIC }, /* benchmarks */
	{ { { { 0x20, 0x01 } }, 23 }, ADDRESS_PRIVATE },            /* the IETF's, such as the nearest NAT */
	{ { { { 0x20 } }, 3 }, ADDRESS_PUBLIC },
};

enum address_kind address_kind(struct address address)
{
	for (size_t i = 0; i < COUNT(kinds); i++)
		if (range_has(kinds[i].range, address))
			return kinds[i].kind;
	return ADDRESS_PRIVATE;
}

size_t address_unwrap(struct address address, struct address wrapped[ADDRESS_MOST_WRAPPED])
{
	static const struct range in_last_bytes[] = {
		{ { { [8] = 0xff, 0xff } }, 96 },             /* SIIT */
		{ { { 0x00, 0x64, 0xff, 0x9b } }, 96 },       /* NAT64 */
		{ { { 0x00, 0x64, 0xff, 0x9b, 0, 1 } }, 48 }, /* a network's own NAT64 */
	};
	static const struct range six_to_four = { { { 0x20, 0x02 } }, 16 };
	static const struct range teredo = { { { 0x20, 0x01 } }, 32 };
	const uint8_t *bytes = address.bytes;
	size_t count = 0;
	if (address_is_v4(address))
		return 0;

	/* An ISATAP address may have any prefix. */
	bool ends_in_v4 = (bytes[8] & ~0x03) == 0 && memcmp(bytes + 9, "\x00\x5e\xfe", 3) == 0;
	for (size_t i = 0; i < COUNT(in_last_bytes); i++)
		ends_in_v4 |= range_has(in_last_bytes[i], address);
	if (ends_in_v4)
		wrapped[count++] = from_v4(bytes + 12);
	if (range_has(six_to_four, address))
		wrapped[count++] = from_v4(bytes + 2);
	if (range_has(teredo, address)) {
		const uint8_t client[] = { (uint8_t)~bytes[12], (uint8_t)~bytes[13], (uint8_t)~bytes[14],
					   (uint8_t)~bytes[15] };
		wrapped[count++] = from_v4(bytes + 4); /* its server */
		wrapped[count++] = from_v4(client);
	}
	return count;
}

socklen_t endpoint_to_socket(struct endpoint endpoint, union socket_address *socket)
{
	if (address_is_v4(endpoint.address)) {
		socket->v4 = (struct sockaddr_in){ AF_INET, htons(endpoint.port) };
		memcpy(&socket->v4.sin_addr, endpoint.address.bytes + ADDRESS_V4_OFFSET,
		       sizeof(struct in_addr));
		return sizeof(socket->v4);
	}
	socket->v6 = (struct sockaddr_in6){ AF_INET6, htons(endpoint.port) };
	memcpy(&socket->v6.sin6_addr, endpoint.address.bytes, sizeof(struct in6_addr));
	return sizeof(socket->v6);
}

struct endpoint endpoint_from_socket(const struct sockaddr *socket)
{
	union socket_address copy;
	if (socket->sa_family == AF_INET) {
		memcpy(&copy.v4, socket, sizeof(copy.v4));
		return (struct endpoint){ from_v4(&copy.v4.sin_addr), ntohs(copy.v4.sin_port) };
	}
	memcpy(&copy.v6, socket, sizeof(copy.v6));
	struct endpoint endpoint = { .port = ntohs(copy.v6.sin6_port) };
	memcpy(endpoint.address.bytes, &copy.v6.sin6_addr, sizeof(struct in6_addr));
	return endpoint;
}
