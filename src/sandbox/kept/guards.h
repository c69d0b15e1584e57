/*
 * When the host replaces or removes a file, the kernel drops the mounts on that name, and so the --deny or
 * --ro that guarded it. When the host renames it, they go along, and leave the name free for a new file. A
 * kept sandbox lives long enough for that to happen, so its keeper watches for it.
 */
#pragma once

#include "sandbox/kept/site.h"
#include "sys/text/mount_table.h"

struct guards {
	const struct site *site;
	int mounts; /* the sandbox's mountinfo, which poll reports when a mount has gone */
	struct mount_table at_first;
	bool can_be_lost;    /* one of them lies in a folder that the caller has shared */
	uint64_t next_check; /* by clock_now_ns, for as long as anything runs in the sandbox */
};

/* Call it once the sandbox is built. The caller polls the descriptor for POLLPRI, and closes it. */
int guards_open(struct guards *guards, const struct site *site, struct error *err);

/* Fails, naming the path, if a guard has gone. */
int guards_check(struct guards *guards, struct error *err);
