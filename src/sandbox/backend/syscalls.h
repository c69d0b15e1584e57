/* The sandbox's seccomp profile: what ordinary programs need, and nothing else. */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/config.h"

struct oci_seccomp sandbox_syscalls(struct oci_arena *arena);
