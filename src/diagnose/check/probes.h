/* Questions about a plan that only the kernel or the image can answer. None changes anything. */
#pragma once

#include "config/plan.h"

/* All return -1 only for a fault that create would meet too. What they cannot tell passes. */

/* Whether the kernel has the mount's filesystem, and that takes its options. Nothing is mounted. */
int probe_filesystem(const struct mount_plan *mount, struct error *err);

/* Whether a new network namespace has the sysctl. It is not set. */
int probe_sysctl(const struct plan *plan, const struct sysctl_setting *setting, struct error *err);

int probe_net_device(const struct oci_net_device *device, struct error *err);

/* Whether the machine has the setting's controller, and the CPUs, memory nodes or page size that it names. */
int probe_cgroup_setting(struct oci_arena *arena, const struct cgroup_plan *plan,
			 const struct cgroup_setting *setting, struct error *err);

/* Whether the image has the program, unless a mount or a hook could supply it. */
int probe_program(const struct plan *plan, struct error *err);
