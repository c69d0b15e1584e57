/*
 * Finds the limits that a container has run into without being ended for it. The kernel tells only the
 * process that it refuses, and whatever that process says or dies of could be staged. So only evidence
 * counts: the cgroup's tally of refused forks, a scratch folder that is full, a file at the size limit.
 */
#pragma once

#include <time.h>

#include "container/container.h"
#include "supervise/ending.h"
#include "supervise/loop.h"

/* A writable mount of the container. The descriptor keeps its files after the container has gone. */
struct watched_mount {
	int fd;
	bool is_scratch; /* it is a tmpfs of the container's own, with a size */
	bool was_full;   /* at the last look */
};

/* One that is all zeros watches nothing, and can be closed. */
struct denial_watch {
	struct OCI_LIST(struct watched_mount) mounts;
	struct oci_u64 file_size; /* the limit */
	size_t most_entries;      /* to look at for files of that size; the opener may lower it */
	struct timespec began;    /* by the clock that stamps files */
	uint64_t next_look;       /* by clock_now_ns */
	uint64_t times_full;
	struct loop_source source;
};

/* Call it before the program starts. What cannot be opened is not watched. The watch must not move. */
void denial_watch_open(struct denial_watch *watch, struct oci_arena *arena, struct loop *loop,
		       const struct child *child, struct oci_u64 file_size);

/* Call it once every process is gone, with the program's status. It sets the counts for files. */
void denial_watch_count(struct denial_watch *watch, int status, uint64_t denials[DENIAL_COUNT]);

void denial_watch_close(struct denial_watch *watch, struct loop *loop);
