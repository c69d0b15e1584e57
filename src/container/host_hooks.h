/* Runs the hooks that belong on the host, from the runtime's process. */
#pragma once

#include "config/hooks.h"
#include "container/state/status.h"

/* Runs the hooks of one kind in the bundle's folder. status is what they are told of the container. */
int container_run_hooks(const struct container *container, const struct oci_hooks *hooks, enum hook_kind kind,
			enum status status, struct error *err);
