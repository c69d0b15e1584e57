/* CRIU leaves a new network namespace empty. Here the runtime gives it what create would. */
#pragma once

#include "container/launch/launch.h"

/* Raises the loopback and moves linux.netDevices in. The restored init has its namespaces, and waits. */
int restore_network_devices(const struct launch *init, const struct plan *plan, struct error *err);

/* Applies those of linux.sysctl that belong to the network namespace. */
int restore_network_settings(const struct launch *init, const struct plan *plan, struct error *err);
