/* linux.sysctl. Only a setting that belongs to one of the container's own namespaces is accepted. */
#pragma once

#include "config/namespace/namespaces.h"

struct sysctl_setting {
	const char *key, *path, *value;
	int namespace; /* CLONE_NEW* */
};
struct sysctl_plan OCI_LIST(struct sysctl_setting);

int sysctl_plan(struct oci_arena *arena, const struct oci_map *spec, const struct namespaces_plan *namespaces,
		struct sysctl_plan *plan, struct error *err);

/* Again after namespaces_open, which may find that a joined namespace is the host's. */
int sysctl_check(const struct sysctl_plan *plan, const struct namespaces_plan *namespaces, struct error *err);

/* In the child: /proc/sys shows the namespaces of whoever opens it. */
int sysctl_apply(const struct sysctl_plan *plan, int proc, struct error *err);
