/* The sandbox's seccomp profile: what ordinary programs need, and nothing else. */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/config.h"

#ifdef __s390__
enum { CLONE_FLAGS_ARGUMENT = 1 };
#else
enum { CLONE_FLAGS_ARGUMENT = 0 };
#endif

/* With keeps_cpus, the command cannot change the processors that it runs on. permits is the plan's. */
struct oci_seccomp sandbox_syscalls(struct oci_arena *arena, bool keeps_cpus, unsigned permits);

/* The profile of the container around gVisor, in which runsc makes namespaces and mounts of its own. */
struct oci_seccomp sandbox_syscalls_for_runsc(struct oci_arena *arena, bool keeps_cpus);

/* Returns the enum sandbox_permit that would allow a call that the profile refused, or 0 if none would. */
unsigned sandbox_permit_for(const char *call, const uint64_t args[static 6]);
