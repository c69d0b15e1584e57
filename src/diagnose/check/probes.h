/*
 * Questions about a config that only the host or the image can answer. A probe changes nothing. It fails only
 * for a fault that create would meet too, and passes whatever it cannot tell.
 */
#pragma once

#include "config/plan.h"

int probe_root(const char *path, struct error *err);

/* Whether the host has the source of a bind mount. root is the path of the container's root. */
int probe_bind_source(const struct mount_plan *mount, const char *root, struct error *err);

/* Whether the kernel has the mount's filesystem, and whether that takes its options. Nothing is mounted. */
int probe_filesystem(const struct mount_plan *mount, struct error *err);

/* Whether the caller may execute a hook that runs on the host. */
int probe_hook(const struct oci_hook *hook, const char *field, struct error *err);

/* Whether the caller may raise the hard limits and set the OOM score. */
int probe_rlimits(const struct rlimits_plan *plan, struct error *err);

/* Whether a new network namespace has the sysctl. It is not set. */
int probe_sysctl(const struct plan *plan, const struct sysctl_setting *setting, struct error *err);

int probe_net_device(const struct oci_net_device *device, struct error *err);

/* Whether the container could have its cgroups. */
int probe_cgroup(struct oci_arena *arena, const struct cgroup_plan *plan, struct error *err);

/* Whether the machine has the setting's controller, and the CPUs, memory nodes or page size that it names. */
int probe_cgroup_setting(struct oci_arena *arena, const struct cgroup_plan *plan,
			 const struct cgroup_setting *setting, struct error *err);

/* Whether the container could have its Intel RDT class. */
int probe_rdt(struct oci_arena *arena, const struct rdt_plan *plan, struct error *err);

/* Whether the image has the program, unless a mount or a hook could supply it. */
int probe_program(const struct plan *plan, struct error *err);
