/*
 * Landlock as a second wall behind the mounts: a process reads only below its root, and writes only on the
 * mounts that the config makes writable, whatever a descriptor or a magic link leads to.
 */
#pragma once

#include "config/mount/plan.h"
#include "libocispec/arena.h"
#include "libocispec/config.h"
#include "sys/error.h"
#include "sys/fd.h"

#define ANNOTATION_LANDLOCK "run.cleat.landlock"

struct landlock_plan {
	bool enabled;
	struct oci_strings writable; /* paths in the container */
};

/* Pure, in the runtime. */
int landlock_plan(struct oci_arena *arena, const struct oci_config *config, struct landlock_plan *plan,
		  struct error *err);

/* Finishes the plan, once the root has been planned. */
void landlock_add_mounts(struct oci_arena *arena, struct mount_plans mounts, struct landlock_plan *plan);

/* Before version 2, Landlock forbids every rename from one folder to another. */
enum { LANDLOCK_OLDEST_ABI = 2 };

/* The kernel's version of the interface, or -1 with errno set. */
long landlock_abi(void);

/* Whether the process will be unable to write or truncate a file outside its writable mounts. */
bool landlock_guards_contents(const struct landlock_plan *plan);

/*
 * In the child, inside the root and with no_new_privs set. Does nothing if the kernel has no usable Landlock.
 * passed are the descriptors that the process gets beside its streams.
 */
int landlock_apply(const struct landlock_plan *plan, struct fd_list passed, struct error *err);

/* Likewise for one of cleat's own processes on the host, which can then only read files in these paths. */
int landlock_allow_only_reading(struct oci_strings paths, struct error *err);

/* The same, but it can also write to those files, and connect to those sockets. */
int landlock_allow_only_using(struct oci_strings paths, struct error *err);
