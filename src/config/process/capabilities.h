/* process.capabilities. All five sets are always set, and an absent one is empty. */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/process.h"
#include "sys/host.h"
#include "sys/log.h"

struct capabilities_plan {
	uint64_t bounding, permitted, effective, inheritable, ambient;
	unsigned count; /* of those that the kernel has */
};

/* What is unknown or cannot be granted is left out with a warning, as the specification asks. */
void capabilities_plan(const struct oci_capabilities *spec, const struct host *host, bool in_user_namespace,
		       const struct log *log, struct capabilities_plan *plan);

struct oci_strings capability_names(struct oci_arena *arena);

/* Before the ids change, while CAP_SETPCAP is held. */
int capabilities_limit(const struct capabilities_plan *plan, struct error *err);

/*
 * After the ids have changed. extra stays effective and permitted, until capabilities_set is called
 * without it.
 */
int capabilities_set(const struct capabilities_plan *plan, uint64_t extra, struct error *err);
int capabilities_set_ambient(const struct capabilities_plan *plan, struct error *err);
