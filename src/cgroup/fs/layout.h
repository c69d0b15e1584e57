/* What procfs says about cgroups. Pure. Paths are from the top of the reader's cgroup namespace. */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/types.h"

struct cgroup_membership {
	const char *controllers; /* empty for the v2 tree */
	const char *path;
};
struct cgroup_memberships OCI_LIST(struct cgroup_membership);

/* From /proc/PID/cgroup. */
struct cgroup_memberships cgroup_layout_memberships(struct oci_arena *arena, const char *text);

struct cgroup_mount {
	uint64_t id;
	const char *root, *point;
	const char *options; /* of a v1 mount, with its controllers among them; null for v2 */
};
struct cgroup_mounts OCI_LIST(struct cgroup_mount);

/* From /proc/PID/mountinfo. */
struct cgroup_mounts cgroup_layout_mounts(struct oci_arena *arena, const char *text);

bool cgroup_layout_shows(const struct cgroup_mount *mount, const struct cgroup_membership *membership);
