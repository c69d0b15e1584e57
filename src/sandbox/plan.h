/*
 * What a sandbox is to be, with every option checked and every path resolved. The plan is the same for every
 * backend. Planning looks at the host but creates nothing, and nothing changes the plan afterwards.
 */
#pragma once

#include "container/runtime.h"
#include "sandbox/account.h"
#include "sandbox/desk/plan.h"
#include "sandbox/network/plan.h"
#include "sandbox/plan_command.h"
#include "sandbox/view.h"

struct sandbox_limit {
	bool set;
	uint64_t value;
	const char *text; /* as the caller wrote it, or null for a plain number */
};

struct sandbox_limits {
	struct sandbox_limit timeout, cpu_time; /* in nanoseconds */
	struct sandbox_limit idle_timeout;      /* in nanoseconds */
	struct sandbox_limit kill_after;        /* in nanoseconds, from a signal that asks for the end */
	struct sandbox_limit memory, output;    /* in bytes */
	struct sandbox_limit pids;              /* the command's processes and threads */
	struct sandbox_limit stack, file_size;  /* in bytes, for each process */
	struct sandbox_limit open_files;        /* for each process */
	const char *cpus;      /* a list such as 0-3,7, or null for those that the caller runs on */
	uint64_t scratch_size; /* of /tmp and of /dev/shm, in bytes */
};

struct sandbox_plan {
	bool is_kept;
	struct sandbox_command command; /* of a kept sandbox: what its commands start from */
	struct sandbox_account account;
	struct view view;
	struct sandbox_limits limits;
	struct desk_plan desk;
	bool die_with_parent;
	bool explains;    /* --why: what is refused is watched, and listed at the end */
	unsigned permits; /* a set of enum sandbox_permit */
	enum sandbox_network network;
	struct network_plan traffic;      /* what may pass in and out of a network of its own */
	enum sandbox_isolation isolation; /* the weakest that will do */
	const char *state_folder;         /* where it is or will be, with no link in the path */
	bool lacks_state_folder;          /* the keeper has to make it first */
	struct sandbox_choices choices; /* what all this was made from, so that an error can say who asked */
};

/* Returns null if the request cannot be met. err->path is then the policy key of the option at fault. */
const struct sandbox_plan *sandbox_plan(const struct runtime *rt, const struct sandbox_request *request,
					struct error *err);

/* The same for a command in a kept sandbox. It is that sandbox's plan, with its own command and limits. */
const struct sandbox_plan *sandbox_plan_in(struct oci_arena *arena, const struct sandbox_plan *kept,
					   const struct sandbox_request *request, struct error *err);
