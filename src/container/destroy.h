/* Undoing a container: the end of delete, and the rollback of a failed create or start. */
#pragma once

#include "container/state/store.h"

/* Ends every process of the container. With wait, they are gone on return. */
int container_terminate(struct container *container, bool wait, struct error *err);

/*
 * With the lock held. Each step can be repeated, and the record goes last, so a later call finishes what a
 * killed one began. hooks is null to take them from the stored config.
 */
int container_destroy(struct container *container, const struct oci_hooks *hooks, struct error *err);
