/* Questions about a plan that only the kernel or the image can answer. Each is asked in a child process. */
#pragma once

#include "policy/plan.h"

/* Both return -1 only for a fault that create would meet too. What they cannot tell passes. */

/* Whether the kernel has the mount's filesystem, and that takes its options. Nothing is mounted. */
int probe_filesystem(const struct mount_plan *mount, struct error *err);

/* Whether the image has the program, unless a mount or a hook could supply it. */
int probe_program(const struct plan *plan, struct error *err);
