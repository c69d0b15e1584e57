/* linux.netDevices: interfaces of the host that move into the container. */
#pragma once

#include "config/namespace/namespaces.h"

/* Pure. Interfaces are moved as the config has them, so checking is all the planning that they need. */
int net_devices_check(const struct oci_net_devices *devices, const struct namespaces_plan *namespaces,
		      struct error *err);

/* In the child. Returns a routing socket, through which the runtime reaches the child's network namespace. */
int net_devices_open(struct error *err);

/*
 * In the runtime. inside is the child's socket. Each interface keeps its permanent, global addresses, and is
 * brought up.
 */
int net_devices_move(struct oci_arena *arena, const struct oci_net_devices *devices, int inside,
		     struct error *err);
