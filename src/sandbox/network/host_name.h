/*
 * The one parser of host names: for rules, DNS queries, SNI, HTTP and the proxy alike. What it accepts has
 * one spelling, and means the same to every resolver, so no name can pass a check as one host and be dialled
 * as another. Pure.
 */
#pragma once

#include "sandbox/network/address.h"

enum { HOST_NAME_LONGEST = 253 };

/* In lower case, with no final dot. */
struct host_name {
	char text[HOST_NAME_LONGEST + 1];
};

/*
 * Takes labels of letters, digits, "-" and "_", and one final dot. It refuses a name that ends in a number,
 * such as 127.1 or 0x7f000001, which resolvers take for an address.
 */
bool host_name_parse(const char *bytes, size_t length, struct host_name *name);

/* A place as a client names it: by its name or, if that is empty, by its address. */
struct destination {
	struct host_name name;
	struct endpoint endpoint;
};

/* Reads HOST or HOST:PORT, as a URL has them, with IPv6 in brackets. A missing port is 0. */
bool destination_parse(const char *bytes, size_t length, struct destination *destination);

/* HOST:PORT, or HOST if the port is 0. */
struct destination_text {
	char text[HOST_NAME_LONGEST + sizeof(":65535")];
};
struct destination_text destination_format(const struct destination *destination);

/* Reads a number from 1 to 65535. */
bool port_parse(const char *bytes, size_t length, uint16_t *port);
