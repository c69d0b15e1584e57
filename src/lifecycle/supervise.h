/* Staying with a foreground process: its signals, its terminal and its end. */
#pragma once

#include <signal.h>
#include <termios.h>

#include "lifecycle/container.h"

struct supervisor {
	int signals;
	bool terminal_is_raw;
	struct termios saved_terminal;
};

/*
 * Call before the process is created: from here on signals are held for it, so none can end us
 * half-way. With subreaper, its orphans become our children.
 */
int supervise_begin(struct supervisor *supervisor, bool subreaper, struct error *err);

/*
 * Forwards signals and relays the terminal until the child ends. status is as from waitpid. Its sd_notify
 * messages, if it has a socket for them, are passed on.
 */
int supervise_wait(struct supervisor *supervisor, const struct child *child, int *status, struct error *err);

/* Restores the caller's terminal. Call on every path after supervise_begin, before printing. */
void supervise_end(struct supervisor *supervisor);
