/* IP addresses and ranges, and what kind of place an address leads to. Pure. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An IPv4 address is kept in its mapped form, ::ffff:a.b.c.d, so that the two spellings are one address. */
struct address {
	uint8_t bytes[16];
};
#define ADDRESS_V4(a, b, c, d) \
	{ \
		{ \
			[10] = 0xff, 0xff, a, b, c, d \
		} \
	}
enum { ADDRESS_BITS = 128, ADDRESS_V4_OFFSET = 12, ADDRESS_V4_PREFIX = 96 };
extern const struct address address_loopbacks[2]; /* 127.0.0.1 and ::1 */

struct range {
	struct address base;
	unsigned bits; /* of the mapped form */
};

bool address_is_v4(struct address address);
bool address_equals(struct address a, struct address b);

/* Takes only four plain decimal numbers, or IPv6 with no brackets and no zone. */
bool address_parse(const char *bytes, size_t length, struct address *address);

/* With in_brackets, an IPv6 address gets those, so that a port can follow. */
struct address_text {
	char text[INET6_ADDRSTRLEN + 2];
};
struct address_text address_format(struct address address, bool in_brackets);

/* An IPv6 range holds no IPv4 address, however wide it is. */
bool range_has(struct range range, struct address address);

/* The lowest address of the range that has these many bits in common with address. */
struct address address_truncate(struct address address, unsigned bits);

enum address_kind {
	ADDRESS_PUBLIC,
	ADDRESS_LOOPBACK,
	ADDRESS_PRIVATE,  /* also link-local, and the metadata services of clouds */
	ADDRESS_UNUSABLE, /* unspecified, which Linux takes for loopback; multicast; or obsolete */
};
enum address_kind address_kind(struct address address);

/* Finds the IPv4 addresses that an IPv6 one leads to through a translator or a tunnel. Returns how many. */
enum { ADDRESS_MOST_WRAPPED = 3 };
size_t address_unwrap(struct address address, struct address wrapped[ADDRESS_MOST_WRAPPED]);

struct endpoint {
	struct address address;
	uint16_t port;
};

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};
socklen_t endpoint_to_socket(struct endpoint endpoint, union socket_address *socket);
struct endpoint endpoint_from_socket(const struct sockaddr *socket);
