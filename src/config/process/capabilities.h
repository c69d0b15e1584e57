/*
 * process.capabilities. All five sets are always set, and an absent one is empty. capabilities_plan is pure
 * and runs in the runtime. The child applies the plan with the last three functions, in their order.
 */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/process.h"
#include "sys/host.h"
#include "sys/log.h"

struct capabilities_plan {
	uint64_t bounding, permitted, effective, inheritable, ambient;
	unsigned count; /* how many capabilities the kernel has */
};

/* What is unknown or cannot be granted is left out with a warning, as the specification asks. */
void capabilities_plan(const struct oci_capabilities *spec, const struct host *host, bool in_user_namespace,
		       const struct log *log, struct capabilities_plan *plan);

/* Every name that libcap knows, for `features`. */
struct oci_strings capability_names(struct oci_arena *arena);

/* Shrinks the bounding set. That takes CAP_SETPCAP, so call it before the ids change. */
int capabilities_limit(const struct capabilities_plan *plan, struct error *err);

/*
 * Sets the effective, permitted and inheritable sets, after the ids have changed. The capabilities in extra
 * stay effective and permitted too, until a later call leaves them out.
 */
int capabilities_set(const struct capabilities_plan *plan, uint64_t extra, struct error *err);
int capabilities_set_ambient(const struct capabilities_plan *plan, struct error *err);
