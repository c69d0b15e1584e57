/* Staying with the process of a foreground command. There is at most one. */
#pragma once

#include "cli/command.h"
#include "sandbox/report.h"

/* Call before the process is created. */
int foreground_begin(const struct call *call, bool subreaper, struct error *err);

/* The process has started. Returns its exit status as a shell gives it, or -1. */
int foreground_wait(const struct call *call, struct child *child, struct error *err);

/* Starts a created container first. If ending is given, it is filled, with its figures. */
int foreground_run(const struct call *call, struct container *container, struct child *init,
		   struct ending *ending, struct error *err);

/* Deletes the container. A failure only warns, so as not to displace the status or an earlier error. */
void foreground_discard(struct container *container);

/* Writes the report, if any, on a command that has come to status. Returns the status to end with. */
int foreground_account(const struct call *call, const struct result_file *file, const struct ending *ending,
		       int status, struct error *err);

/* Gives the caller's terminal back, if it was taken. main does so before it prints. */
void foreground_end(void);
