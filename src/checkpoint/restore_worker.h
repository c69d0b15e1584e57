/*
 * The runtime's child that becomes CRIU for a restore. The restored processes inherit its cgroups, its cgroup
 * namespace and its new keyring. It builds the root in a mount namespace that ends with it, so no mount ever
 * shows on the host. Of the messages in launch/channel.h it uses only GO and READY.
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
	struct OCI_LIST(int) passed; /* the descriptors for CRIU to inherit */
};

/* READY comes with the work folder as the new mount namespace has it, since CRIU mounts below that. */
_Noreturn void restore_worker_main(struct restore_worker *worker);
