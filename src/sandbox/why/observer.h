/*
 * What the parts of the watcher share. They run with the sandbox's root as theirs, and with the host's /proc
 * as their current folder. So every path that a command has chosen is made absolute before it is used.
 */
#pragma once

#include "config/seccomp/notice.h"
#include "sandbox/plan.h"
#include "sandbox/why/sighting.h"

struct observer {
	const struct sandbox_plan *plan;
	struct oci_arena lasting;
	struct sightings seen; /* since the keeper last asked */
	uint64_t turn;
	uint8_t served_ports[(UINT16_MAX + 1) / CHAR_BIT]; /* those at which a server inside has been found */

	/* These are for one call. */
	struct oci_arena *arena;
	const struct notice *notice;
};

/* Counts the sighting once. One whose text is too long to keep is dropped. */
void observer_note(struct observer *observer, struct sighting sighting, const char *text);

/* The path of one of the calling process's entries in /proc. */
const char *observer_proc_path(const struct observer *observer, const char *entry);
