/* The runtime's errors speak of the OCI config, which the sandbox's caller has never seen. */
#pragma once

#include "libocispec/config.h"
#include "sandbox/plan.h"

/* Whether creating the container failed because a limit could not get its cgroup. */
bool namespaces_lacks_cgroup(const struct error *err);

/* Puts an error about config, which was made from plan, in terms of the sandbox's options. Returns -1. */
int namespaces_reword(const struct sandbox_plan *plan, const struct oci_config *config, struct error *err);
