/* linux.sysctl. Only a setting that belongs to one of the container's own namespaces is accepted. */
#pragma once

#include "config/namespace/namespaces.h"

struct sysctl_setting {
	const char *key, *path, *value;
	int namespace; /* the CLONE_NEW* flag of the one that it belongs to */
};
struct sysctl_plan OCI_LIST(struct sysctl_setting);

/* Pure, in the runtime. */
int sysctl_plan(struct oci_arena *arena, const struct oci_map *spec, const struct namespaces_plan *namespaces,
		struct sysctl_plan *plan, struct error *err);

/* The part of sysctl_plan that plan_resolve repeats, as a joined namespace may turn out to be the host's. */
int sysctl_check(const struct sysctl_plan *plan, const struct namespaces_plan *namespaces, struct error *err);

/* In the child, because /proc/sys shows the namespaces of the process that opens it. */
int sysctl_apply(const struct sysctl_plan *plan, int proc, struct error *err);
