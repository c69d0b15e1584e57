/* The one command of a sandbox that has a guest. It is a task, as in a kept sandbox, which ends with it. */
#pragma once

#include "sandbox/kept/task.h"
#include "supervise/supervisor.h"

/*
 * site->job has begun. Of the request's events only started is used. The streams stay the caller's, but may
 * be emptied. The rest is as for supervisor_wait.
 */
int sole_run(struct supervisor *supervisor, struct site *site, struct task_request request,
	     struct ending *ending, struct error *err);
