/*
 * Finds the addresses of a name in /etc/hosts, and then by DNS. getaddrinfo would load the modules that
 * nsswitch.conf names, which a static program cannot do safely in a root with another C library.
 */
#pragma once

#include "doctor/connection.h"
#include "sandbox/network/host_name.h"

struct addresses lookup_listed(struct oci_arena *arena, const struct host_name *name);

/* Returns null, or why the name has no address. A name that is whole gets no search domain appended. */
const char *lookup_name(struct oci_arena *arena, const struct host_name *name, bool is_whole,
			struct addresses *found);
