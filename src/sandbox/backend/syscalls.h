/* The sandbox's seccomp profile: what ordinary programs need, and nothing else. */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/config.h"

/* With keeps_cpus, the command cannot change the processors that it runs on. */
struct oci_seccomp sandbox_syscalls(struct oci_arena *arena, bool keeps_cpus);
