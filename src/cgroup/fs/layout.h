/* Parses what procfs says about cgroups. Pure. Paths start at the top of the reader's cgroup namespace. */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/types.h"
#include "sys/text/mount_table.h"

struct cgroup_membership {
	const char *controllers; /* empty for the v2 tree */
	const char *path;
};
struct cgroup_memberships OCI_LIST(struct cgroup_membership);

/* Parses the text of /proc/PID/cgroup. */
struct cgroup_memberships cgroup_layout_memberships(struct oci_arena *arena, const char *text);

struct cgroup_mount {
	uint64_t id;
	const char *root, *point;
	const char *options; /* of a v1 mount, with its controllers among them; null for v2 */
};
struct cgroup_mounts OCI_LIST(struct cgroup_mount);

/* table holds the mounts of the types cgroup and cgroup2, and no others. */
struct cgroup_mounts cgroup_layout_mounts(struct oci_arena *arena, struct mount_table table);

/* Whether mount is a mount of membership's hierarchy. */
bool cgroup_layout_shows(const struct cgroup_mount *mount, const struct cgroup_membership *membership);
