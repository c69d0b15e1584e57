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

/* The two parts of that which a guest's container needs: all but the scratch space and the view; and the
 * view, below top. */
struct oci_config namespaces_frame(struct oci_arena *arena, const struct sandbox_plan *plan,
				   const struct namespaces_caller *caller);
void namespaces_add_view(struct oci_arena *arena, const struct sandbox_plan *plan,
			 const struct namespaces_caller *caller, const char *top, struct oci_config *config);

/* The command is never root inside. It has the caller's own id where it can, and is otherwise nobody. */
uint32_t namespaces_id_inside(const struct namespaces_caller *caller, uint32_t id);

/* The limits that a cgroup enforces. own_processes are those of cleat's that will be in it too. */
struct oci_resources namespaces_resources(const struct sandbox_limits *limits, uint32_t own_processes);
