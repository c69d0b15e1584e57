/* Tells whether an address is one of the host's own, by asking the kernel where it would send a packet. */
#pragma once

#include "sandbox/network/address.h"

/* For struct own_addresses. routes points at a routing socket. An address that is in doubt counts as own. */
bool own_address_is(void *routes, struct address address);
