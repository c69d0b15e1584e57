/* The account of how a command has ended. */
#pragma once

#include "libocispec/types.h"

enum limit { LIMIT_NONE, LIMIT_TIMEOUT, LIMIT_CPU, LIMIT_MEMORY, LIMIT_OUTPUT };

/* The limits that refuse the command something, and let it run on. */
enum denial { DENIAL_PIDS, DENIAL_FILE_SIZE, DENIAL_SCRATCH_SIZE, DENIAL_COUNT };

struct ending {
	enum limit limit;                /* the limit that ended the command, if one did */
	int status;                      /* the program's, as from waitpid */
	uint64_t wall_time;              /* in nanoseconds */
	uint64_t cpu_time;               /* in nanoseconds; only if the command was measured */
	struct oci_u64 peak_memory;      /* in bytes; only if the command was measured */
	struct oci_u64 max_rss;          /* the same, of its largest process */
	uint64_t denials[DENIAL_COUNT];  /* how often each was seen; only if the command was measured */
	const struct refusals *refusals; /* by a sandbox's network, or null: see sandbox/network/refusals.h */
	const struct denied_list *explained; /* all that --why has found, or null: see sandbox/denied.h */
	const struct requests *requests;     /* made through the doctor, or null: see sandbox/desk/ */
};

/* The exit status with which cleat passes an ending on. */
int ending_exit_status(const struct ending *ending);
