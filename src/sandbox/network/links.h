/* Makes the interfaces and routes that layout.h draws. Functions return -1 with errno set. */
#pragma once

#include "sandbox/network/rules.h"

/* The gateway's end of the link on which the relay listens. */
enum { LINKS_OPEN_INDEX = 12 };

/* Routing sockets, in the two namespaces. */
struct links {
	int inside, gateway;
	size_t families; /* 1 if the kernel has no IPv6, and otherwise 2 */
};

/* inside_namespace is a descriptor of the sandbox's. Fails with EOPNOTSUPP if the kernel has no veth. */
int links_make(const struct links *links, int inside_namespace);

/* It lowers links->families if IPv6 turns out to be switched off. */
int links_add_routes(struct links *links, struct rules rules);

/* The kernel finishes its part in the background, and until then would drop packets. */
int links_await(const struct links *links);
