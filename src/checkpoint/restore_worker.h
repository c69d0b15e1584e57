/*
 * The child that becomes CRIU for a restore. What it has, the restored processes inherit: the container's
 * cgroups and cgroup namespace, and a new keyring. It builds the root in a mount namespace that ends with it,
 * so no mount ever shows on the host. It speaks GO and READY of channel.h.
 */
#pragma once

#include "checkpoint/manifest.h"
#include "checkpoint/session.h"
#include "checkpoint/streams.h"
#include "container/launch/launch.h"

struct restore_worker {
	struct launch launch;
	const struct plan *plan;
	const struct manifest *manifest;
	struct session *session;
	size_t passed_count;
	int passed[STREAM_COUNT + NAMESPACE_TYPES]; /* for CRIU to inherit */
};

/* READY comes with the work folder as the new mount namespace has it, since CRIU mounts below that. */
_Noreturn void restore_worker_main(struct restore_worker *worker);
