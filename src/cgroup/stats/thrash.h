/*
 * Tells when a container thrashes. The kernel kills for memory only when it can free nothing. A program's
 * code counts as cache of the cgroup that first read it, and cache can always be freed. So at its limit, a
 * program may lose its own code and read it back, over and over, for minutes.
 */
#pragma once

#include "cgroup/cgroup.h"

/* What the last look at a cgroup found. All of it is zero while there is room for cache. */
struct cgroup_paging {
	bool is_full;  /* there is next to no room for cache */
	bool thrashes; /* since it became full, page faults have refilled that room between two looks */
	uint64_t major_faults; /* the times that a process has had to wait for a page from disk */
	uint64_t reread_bytes; /* of cache that had been dropped */
};

/* Takes the next look. Zero *paging before the first. */
void cgroup_paging_update(const struct cgroup_record *record, struct cgroup_paging *paging);
