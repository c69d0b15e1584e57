/*
 * The addresses that a sandbox with --allow sees. They are from the ranges that are set aside for benchmarks,
 * and the relay dials one only if a rule covers it and it stands for no name.
 *
 *   the sandbox's network namespace          the gateway's, in which every address is local
 *   eth0: the ranges of the rules,     ───▶  the relay's sockets listen here, on the ports of the rules
 *         and the stand-ins for names
 *   eth1: the default route            ───▶  nothing listens here, so the kernel refuses at once
 *
 * The gateway has no other interface, and no process: only the relay's sockets keep it in being. So nothing
 * leaves but what the relay itself dials, from the host's namespace, and the network ends with the relay.
 * The sockets are not in the sandbox's own namespace, where they would take the ports from its servers.
 */
#pragma once

#include "sandbox/network/address.h"

#define LAYOUT_GATEWAY "198.18.0.1"
#define LAYOUT_PROXY_NAME "proxy.cleat.internal"
enum { LAYOUT_DNS_PORT = 53, LAYOUT_PROXY_PORT = 3128 };

#define LAYOUT_RESOLV_CONF "nameserver " LAYOUT_GATEWAY "\n"

/* The host's own list stays outside, where the relay reads it. */
#define LAYOUT_HOSTS "127.0.0.1 localhost\n::1 localhost\n" LAYOUT_GATEWAY " " LAYOUT_PROXY_NAME "\n"

/* These are by family: first IPv4, then IPv6. */
enum { LAYOUT_FAMILIES = 2 };
extern const struct range layout_ranges[LAYOUT_FAMILIES];

/* The address with this number in one of those ranges. */
enum { LAYOUT_GATEWAY_NUMBER = 1, LAYOUT_FIRST_LINK_NUMBER = 2, LAYOUT_FIRST_NAME_NUMBER = 1 << 16 };
struct address layout_address(size_t family, uint32_t number);

/* The reverse. It returns 0 for an address that has no number. */
uint32_t layout_number(struct address address);
