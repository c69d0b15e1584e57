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

/* The limits that a cgroup enforces. own_processes are those of cleat's that will be in it too. */
struct oci_resources namespaces_resources(const struct sandbox_limits *limits, uint32_t own_processes);
