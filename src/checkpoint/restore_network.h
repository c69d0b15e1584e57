/* CRIU leaves a new network namespace empty. This gives it what create would. */
#pragma once

#include "container/launch/launch.h"

/* init is the restored one, which has its namespaces and waits. Loopback and netDevices precede the hooks. */
int restore_network_devices(const struct launch *init, const struct plan *plan, struct error *err);
int restore_network_settings(const struct launch *init, const struct plan *plan, struct error *err);
