/*
 * The keeper is the process that holds one sandbox and stays with its command. For `cleat sandbox` that is
 * the caller's own process. To run a command, it makes these calls:
 *
 *   sandbox_plan       checks the options and resolves the paths
 *   backend_choose     finds the backend for that plan
 *   supervisor_open    takes charge of the signals; from here on things are created
 *   keeper_run         builds the sandbox, runs the command on the supervisor's loop, and removes the sandbox
 *   supervisor_close
 *
 * For a kept sandbox, kept_run (kept/kept.h) takes the place of keeper_run.
 */
#pragma once

#include "sandbox/services.h"
#include "supervise/supervisor.h"

struct keeper_request {
	struct streams streams; /* the command's; any three descriptors, which relay_begin may empty */
	bool measures;          /* the ending is to have the CPU time and the peak of memory */
	/* Called once the command has started, before any of its output is relayed. It may be null. */
	void (*started)(void *context);
	void *context;
};

/* Refuses a folder, with whose descriptor a command could open paths all over the host. */
int keeper_check_streams(const struct streams *streams, struct error *err);

/* keeper_run calls this, as the plan hides the state folder and only what exists can be hidden. */
int keeper_make_state_folder(const struct sandbox *sandbox, struct error *err);

/* Builds the sandbox and starts its services. After a failure, only those are left to be closed. */
int keeper_open(struct services *services, const struct sandbox_opening *opening, struct error *err);

/* Removes the sandbox, and ends the tally of its whole life. */
void keeper_close(struct services *services, struct tally *tally, const struct ending *ending);

/* Only an attempt that never began may be repeated with another backend. result is 0 or -1. */
enum keeper_attempt { ATTEMPT_SUCCEEDED, ATTEMPT_FAILED, ATTEMPT_NEVER_BEGAN };
enum keeper_attempt keeper_judge(const struct services *services, int result);

/*
 * Returns 0 if the command has run, however it has ended. If it has ended, *ending is filled in even on
 * failure. Nothing of the sandbox is left either way. The process must have called self_protect.
 * The plan's passed descriptors are closed once the sandbox has started. The sandbox may get another backend:
 * see backend_step_up.
 */
int keeper_run(struct supervisor *supervisor, struct sandbox *sandbox, const struct keeper_request *request,
	       struct ending *ending, struct error *err);
