/* The filesystems that a guest has of its own. */
#pragma once

#include "libocispec/arena.h"
#include "sandbox/guest/spec.h"
#include "sys/error.h"

/*
 * For Linux itself. Mounts /proc, /dev, /sys and the scratch space over the view, which has to be the root by
 * now, and shows the shares again that those cover.
 */
int root_furnish(struct oci_arena *arena, const struct guest_spec *spec, struct error *err);

/* Whether some part of the scratch space has no room left. */
bool root_scratch_is_full(const struct guest_spec *spec);
