/* From a sandbox's plan to the OCI config that carries it out. Nothing here looks at the host. */
#pragma once

#include "libocispec/config.h"
#include "sandbox/plan.h"

struct namespaces_caller {
	uint32_t uid, gid;
	bool is_host_root; /* the machine's root, not just the root of a user namespace */
};

struct oci_config namespaces_config(struct oci_arena *arena, const struct sandbox_plan *plan,
				    const struct namespaces_caller *caller);
