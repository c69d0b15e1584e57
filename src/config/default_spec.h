/* The config that `cleat spec` writes: a shell on a terminal, in a read-only root at "rootfs". */
#pragma once

#include <sys/types.h>

#include "libocispec/arena.h"
#include "libocispec/config.h"

/* Every list comes from the arena, so the caller may edit the result. */
void default_spec(struct oci_arena *arena, struct oci_config *config);

/* The same for an unprivileged user, who becomes the container's root. It shares the host's network. */
void default_spec_rootless(struct oci_arena *arena, uid_t uid, gid_t gid, struct oci_config *config);
