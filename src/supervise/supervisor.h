/*
 * Staying with commands until they end. The supervisor owns the loop, takes the signals of this process and
 * reaps its children. For a container, the calls come in this order:
 *
 *   supervisor_open         before any process is created
 *   container_create
 *   container_job_begin     makes the container's process a job, and starts its clocks
 *   container_start_locked
 *   supervisor_wait
 *   container_job_close     before the container is deleted
 *   supervisor_close
 */
#pragma once

#include "supervise/job.h"

struct supervisor {
	struct loop loop;
	int signals; /* a signalfd */
	struct loop_source signal_source;
	int parent; /* a pidfd, if the parent is watched; or -1 */
	struct loop_source parent_source;
	struct job *jobs;       /* those on the loop; each is told when its process has been reaped */
	struct job *foreground; /* gets the signals of this process. Unless it is set before, it is the one
				   waited for */
};

/*
 * From here on every signal is blocked and kept for the command, so that none can end this process half-way.
 * With subreaper, the command's orphans become children of this process. The supervisor must not move.
 */
int supervisor_open(struct supervisor *supervisor, struct oci_arena *arena, bool subreaper,
		    struct error *err);

/* From here on, the end of our parent process ends every job. Fails if it has come already. */
int supervisor_watch_parent(struct supervisor *supervisor, struct error *err);

/*
 * Forwards signals to a job whose program has started, relays its streams and enforces its limits, until it
 * has ended and its output has been passed on. If the job has ended, *ending is filled in even on failure.
 */
int supervisor_wait(struct supervisor *supervisor, struct job *job, struct ending *ending, struct error *err);

/* Call it only if supervisor_open succeeded. It restores the caller's terminal if a wait was cut short. */
void supervisor_close(struct supervisor *supervisor);
