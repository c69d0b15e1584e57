/*
 * What a sandbox is to be, with every option checked and every path resolved. The plan is the same for every
 * backend. Planning looks at the host but creates nothing, and nothing changes the plan afterwards.
 */
#pragma once

#include "container/runtime.h"
#include "sandbox/account.h"
#include "sandbox/options.h"
#include "sandbox/view.h"
#include "sys/fd.h"

struct sandbox_request {
	struct sandbox_origins origins; /* at least one; they must outlive the plan */
	struct oci_strings command;     /* empty for that of a policy */
	const char *const *environment; /* the caller's, ending with a null */
	uint32_t umask;                 /* the caller's */
	int report;                     /* the descriptor of a report to hide from the command, or -1 */
};

struct sandbox_command {
	struct oci_strings args;
	struct oci_strings env; /* NAME=VALUE, each name once */
	const char *cwd;        /* a path of the sandbox */
	uint32_t umask;
	bool tty;
	struct fd_list passed_fds; /* the keeper's, which the command gets under the same numbers */
};

struct sandbox_limit {
	bool set;
	uint64_t value;
	const char *text; /* as the caller wrote it, or null for a plain number */
};

struct sandbox_limits {
	struct sandbox_limit timeout, cpu_time; /* in nanoseconds */
	struct sandbox_limit kill_after;        /* in nanoseconds, from a signal that asks for the end */
	struct sandbox_limit memory, output;    /* in bytes */
	struct sandbox_limit pids;              /* the command's processes and threads */
	struct sandbox_limit stack, file_size;  /* in bytes, for each process */
	struct sandbox_limit open_files;        /* for each process */
	const char *cpus;      /* a list such as 0-3,7, or null for those that the caller runs on */
	uint64_t scratch_size; /* of /tmp and of /dev/shm, in bytes */
};

struct sandbox_plan {
	struct sandbox_command command;
	struct sandbox_account account;
	struct view view;
	struct sandbox_limits limits;
	bool die_with_parent;
	enum sandbox_network network;
	enum sandbox_isolation isolation; /* the weakest that will do */
	const char *state_folder;         /* where it is or will be, with no link in the path */
	bool lacks_state_folder;          /* the keeper has to make it first */
	struct sandbox_choices choices; /* what all this was made from, so that an error can say who asked */
};

/* Returns null if the request cannot be met. err->path is then the policy key of the option at fault. */
const struct sandbox_plan *sandbox_plan(const struct runtime *rt, const struct sandbox_request *request,
					struct error *err);
