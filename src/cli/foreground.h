/* How the command line stays with a process in the foreground. There is at most one such process. */
#pragma once

#include "cli/command.h"
#include "sandbox/report.h"
#include "supervise/supervisor.h"

/* Opens the supervisor, and returns it or null. Call it before the process is created. */
struct supervisor *foreground_begin(const struct call *call, bool subreaper, struct error *err);

/* Waits for a process whose program has started. Returns its exit status as a shell gives it, or -1. */
int foreground_wait(const struct call *call, struct child *child, struct error *err);

/* Starts a created container and waits likewise. If ending is given, it is filled in with the figures. */
int foreground_run(const struct call *call, struct container *container, struct child *init,
		   struct ending *ending, struct error *err);

/* Deletes the container. A failure only warns, so as not to displace the status or an earlier error. */
void foreground_discard(struct container *container);

/* Writes the report, if any, on a command that has come to status. Returns the status to end with. */
int foreground_account(const struct call *call, const struct report *report, const struct ending *ending,
		       int status, struct error *err);

/* Gives the caller's terminal back, if it was taken. main does so before it prints. */
void foreground_end(void);
