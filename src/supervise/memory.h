/*
 * Watches for a container to run out of memory. When the kernel kills one process for that, the others are
 * ended here. The kernel kills nothing for socket buffers on cgroup v1, so those are added up here. Nor does
 * it when a program thrashes. That is only noted, for the verdict, as such a program may yet finish.
 */
#pragma once

#include "cgroup/stats/stats.h"
#include "cgroup/stats/thrash.h"
#include "supervise/job.h"

/* One that is all zeros watches nothing, and can be closed. Its times are by clock_now_ns. */
struct memory_watch {
	const struct cgroup_record *cgroup;
	struct job *job;
	struct loop_source oom_source, socket_source, thrash_source;

	struct cgroup_oom_watch oom;
	uint64_t oom_checks_end; /* until then, each turn reads the count of OOM kills */
	uint64_t next_socket_check;
	uint64_t next_thrash_check;
	struct cgroup_paging paging;
};

/* The job must begin before the loop's next turn. The watch must not move. */
int memory_watch_open(struct memory_watch *watch, struct loop *loop, const struct cgroup_record *cgroup,
		      struct job *job, struct error *err);
void memory_watch_close(struct memory_watch *watch, struct loop *loop);
