/* A throwaway container that needs no image: the host's `true`, run on a read-only view of its root. */
#pragma once

#include "container/container.h"
#include "sandbox/keeper.h"

struct trial {
	bool user_namespace; /* also for a caller who could do without */
	bool without_proc;
	bool seccomp;
	bool idmap;
	enum cgroup_manager manager;
	bool needs_cgroup; /* a rootless caller may not go without one, in at least one hierarchy */
	struct oci_resources resources;
};

/* Where the idmapped mount of a trial comes from. */
#define TRIAL_IDMAP_SOURCE "/usr"

int trial_run(const struct runtime *rt, const struct trial *trial, struct error *err);

/* `cleat sandbox -- true` with these options, by the very steps of that command. */
int trial_run_sandbox(const struct runtime *rt, const struct sandbox_origin *options, struct error *err);

/* Calls work in a child process, where a seccomp filter that kills cannot end us. */
int trial_in_child(int (*work)(const void *context, struct error *err), const void *context,
		   struct error *err);

struct sandbox_trial {
	const struct runtime *rt;
	struct sandbox_request request;
	/* Called once the request has been planned and has a backend. */
	int (*work)(void *context, struct supervisor *supervisor, struct sandbox *sandbox, struct error *err);
	void *context;
};

/* Does the work in such a child, as the sandbox's keeper. */
int trial_with_sandbox(const struct sandbox_trial *trial, struct error *err);

/* A request for `true`, with these options. */
struct sandbox_request trial_request(struct oci_arena *arena, const struct sandbox_origin *options);
