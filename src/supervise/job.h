/* A job is one command that is being supervised: its process, its streams, its terminal and its limits. */
#pragma once

#include <termios.h>

#include "supervise/limits.h"
#include "supervise/relay.h"

/* What the starter of a command knows about it. The descriptors stay the starter's. */
struct job_request {
	pid_t pid; /* a child of this process, whose end is the end of the command; or 0 */
	struct workload workload;

	struct streams streams; /* the caller's */
	int terminal;           /* the master side of the command's terminal, or -1 */
	bool tells_of_resize; /* the program is not on that terminal itself, so the workload needs a SIGWINCH
			       */
	struct pipes *pipes;  /* those that stand in for the caller's streams; never null */
	struct relay_sides sides; /* may still be set after job_begin, until job_attach */

	struct supervision_plan plan; /* the limits */
	bool measures;                /* the ending is to have the CPU time and the peak of memory */
	bool may_leave_processes;     /* they outlive the job's own process, and stay under its limits */
};

struct job {
	struct job_request request;
	struct job *next; /* in the supervisor's list */

	struct limits limits;
	struct loop_source limits_source;
	bool asked_to_end; /* a signal that asks for that has been forwarded */
	bool ended;        /* the process has been reaped, and ending is filled in */
	uint64_t ended_at; /* by clock_now_ns */
	bool told_of_broken_terminal;
	struct ending ending;

	bool terminal_is_raw; /* the caller's terminal, whose modes were saved_modes */
	struct termios saved_modes;
	struct relay relay;
};

/* Starts the clocks of the limits, so call it just before the program starts. The job must not move. */
void job_begin(struct job *job, const struct job_request *request);

/* The supervisor calls the rest, in this order. For a job with no pid, its starter does. */

/* Puts the limits and the relay on the loop, and makes the caller's terminal raw. job_detach must follow. */
int job_attach(struct job *job, struct loop *loop, struct error *err);

/* Acts on a signal that was sent to the supervising process. */
void job_take_signal(struct job *job, int number);

/* Call it when the command's terminal has been given a new size. */
void job_tell_of_resize(const struct job *job);

/* Nobody waits for the command any more, so it is killed at once. */
void job_abandon(struct job *job);

/* The job's process has been reaped. The relay goes on until it has passed on the last output. */
void job_take_end(struct job *job, int status, const struct rusage *rusage);

/* Whether the job has ended and its output has been passed on. The loop stops when that becomes true. */
bool job_is_done(const struct job *job);

/* Completes the ending of a job that is done. Fails if output was lost. */
int job_conclude(struct job *job, struct error *err);

/* Takes the job off the loop, and gives the caller's terminal its modes back. */
void job_detach(struct job *job, struct loop *loop);
