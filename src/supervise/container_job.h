/*
 * A container's process as a job: how it is killed and measured, and the sources of the loop that only a
 * container has. Those are the watch on its memory, its tiny init's report and its sd_notify messages.
 */
#pragma once

#include "container/container.h"
#include "supervise/denials.h"
#include "supervise/job.h"
#include "supervise/memory.h"

struct container_job {
	struct child *child;
	struct loop *loop;
	struct loop_source report_source, notify_source;

	bool holds_init;    /* the tiny init stays after its report, until we let it go */
	struct usage usage; /* the last figures that could be read from the cgroup */
	struct memory_watch memory;
	struct denial_watch denials;

	struct job job;
};

/*
 * Calls job_begin for the child, so call it just before the program starts. With measures, the ending will
 * have the CPU time and the peak of memory. After a failure there is nothing to close.
 */
int container_job_begin(struct container_job *container, struct loop *loop, struct child *child,
			bool measures, struct error *err);
void container_job_close(struct container_job *container);
