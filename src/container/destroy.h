/*
 * Removes a container and all that it has on the host: for delete, and to roll back a failed create or start.
 */
#pragma once

#include "container/state/store.h"

/* Ends every process of the container. With wait, they are gone on return. */
int container_terminate(struct container *container, bool wait, struct error *err);

/*
 * The caller holds the lock. Each step can be repeated, and the record stays until all that it names is gone,
 * so a later call finishes what a killed one began. If hooks is null, the poststop hooks come from the stored
 * config.
 */
int container_destroy(struct container *container, const struct oci_hooks *hooks, struct error *err);
