/* Giving a mount that exists, such as the clone of a source, the flags that its options ask for. */
#pragma once

#include "config/mount/plan.h"

/*
 * Every restriction is applied, or this fails. A user namespace may neither lift a flag that it has inherited
 * nor change the atime flags: *kept gets the MOUNT_ATTR_* bits for which the options asked that in vain.
 */
int mount_flags_apply(int tree, const struct mount_plan *mount, uint64_t *kept, struct error *err);

/* In the runtime: a warning for each flag in kept. */
void mount_flags_warn(const struct log *log, const struct mount_plan *mount, uint64_t kept);
