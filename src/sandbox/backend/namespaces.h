/* A sandbox is an ordinary container. This makes its config, and chooses its id and its cgroup driver. */
#pragma once

#include "container/container.h"
#include "sandbox/policy.h"

/* report is the descriptor of the report, or -1. */
int sandbox_configure(const struct runtime *rt, const struct sandbox_settings *settings,
		      struct oci_strings command, int report, struct oci_config *config, struct error *err);

/*
 * Gives the container its id, and its runtime a cgroup driver. With measured, it gets a cgroup if it can, for
 * the report's figures. Also removes what killed sandboxes have left.
 */
int sandbox_create(struct container *container, const struct oci_config *config, bool measured,
		   struct child *init, struct error *err);

/* Puts an error about the config in terms of the command line. */
void sandbox_reword(struct error *err);
