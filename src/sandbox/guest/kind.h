/* What differs between the kinds of guest, on the keeper's side. */
#pragma once

#include "sandbox/backend/box.h"
#include "sandbox/guest/spec.h"

/* What the container gets beside the view. */
struct guest_outfit {
	const struct box *box;
	const char *backend; /* its name */
	const char *program; /* cleat-guest, on the host */

	struct guest_spec spec; /* filled in but for what is the kind's own */
	struct view tools; /* binds outside the view, which begin as the host's system folders; and devices */
	uint64_t extra_memory;   /* what the cgroup allows beyond --memory, in bytes */
	uint32_t host_processes; /* what the cgroup allows in place of --pids */
};

struct guest_kind {
	/* Whether a command of a kept sandbox can have a limit of its own, below the sandbox's. */
	bool limits_memory_of_command, limits_pids_of_command;

	/*
	 * Looks for the programs and files, and completes the outfit. It creates and starts nothing, and is
	 * quick. It refuses an option with guest_refuse, and reports what the host lacks as
	 * ERROR_NO_ISOLATION.
	 */
	int (*find)(struct guest_outfit *outfit, struct error *err);

	/* Makes what the outfit names but the host may lack yet, such as cached files. It may be null. */
	int (*prepare)(struct guest_outfit *outfit, struct error *err);

	/* Changes the container's config, which begins with the sandbox's own filter and no capability. */
	void (*adjust)(const struct guest_outfit *outfit, struct oci_config *config);
};

extern const struct guest_kind gvisor_kind, microvm_kind, emulated_kind;

/* Refuses the option with this policy key, as one that the backend cannot enforce. Returns -1. */
int guest_refuse(const char *backend, const struct sandbox_choices *choices, const char *key,
		 struct error *err);
