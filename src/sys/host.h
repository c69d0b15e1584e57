/* The runtime's identity and privileges. They are gathered once, so that planning needs no system call. */
#pragma once

#include <linux/capability.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "sys/error.h"

enum { OVERFLOW_ID = 65534 }; /* what a user namespace shows for an id that it does not map */

struct host {
	uid_t uid; /* effective */
	gid_t gid;
	bool in_user_namespace;    /* in any but the initial one */
	bool rootless;             /* not the machine's root: another user, or root of a user namespace */
	uint64_t capabilities;     /* those that we hold and may pass on, one bit each */
	unsigned capability_count; /* how many the kernel knows */
	char boot_id[40];          /* new with each boot; empty if /proc does not show it */
};

/* proc is a handle from procfs_open_root. Also refuses a kernel that is too old. */
int host_probe(int proc, struct host *host, struct error *err);

static inline bool host_can(const struct host *host, unsigned capability)
{
	return host->capabilities >> capability & 1;
}
