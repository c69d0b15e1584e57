/* Staying with the process of a foreground `run` or `exec`. There is at most one. */
#pragma once

#include "cli/command.h"

/* Call before the process is created. */
int foreground_begin(bool subreaper, struct error *err);

/* The process has started. Returns its exit status as a shell gives it, or -1. */
int foreground_wait(const struct call *call, const struct child *child, struct error *err);

/* Gives the caller's terminal back, if it was taken. main does so before it prints. */
void foreground_end(void);
