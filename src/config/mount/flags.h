/* Gives a mount that exists, such as the clone of a source, the flags that its options ask for. */
#pragma once

#include "config/mount/plan.h"

/*
 * In the process that builds the root. Every restriction is applied, or this fails. A user namespace may
 * neither lift a flag that it has inherited nor change the atime flags. That is no failure: *kept gets the
 * MOUNT_ATTR_* bits that stayed against the options.
 */
int mount_flags_apply(int tree, const struct mount_plan *mount, uint64_t *kept, struct error *err);

/* In the runtime. Logs a warning for each flag in kept. */
void mount_flags_warn(const struct log *log, const struct mount_plan *mount, uint64_t kept);
