/* linux.netDevices: interfaces of the host that move into the container. */
#pragma once

#include "config/namespace/namespaces.h"

int net_devices_check(const struct oci_net_devices *devices, const struct namespaces_plan *namespaces,
		      struct error *err);

/* In the child: a routing socket, which stands for its network namespace. */
int net_devices_open(struct error *err);

/* In the runtime. Each keeps its permanent, global addresses, and is brought up. */
int net_devices_move(struct oci_arena *arena, const struct oci_net_devices *devices, int inside,
		     struct error *err);
