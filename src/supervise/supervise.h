/* Staying with a foreground process: its signals, its terminal and its end. */
#pragma once

#include <signal.h>
#include <termios.h>

#include "container/container.h"
#include "supervise/relay.h"

struct supervisor {
	int signals;
	bool terminal_is_raw;
	struct termios saved_terminal;
	struct relay relay; /* large: on the stack, each of its pages would be probed */
};

/*
 * Call before the process is created: from here on signals are held for it, so none can end us
 * half-way. With subreaper, its orphans become our children.
 */
int supervise_begin(struct supervisor *supervisor, bool subreaper, struct error *err);

/*
 * Forwards signals, relays the terminal or the output, and enforces the watch's limits until the child ends.
 * Its sd_notify messages, if it has a socket for them, are passed on.
 */
int supervise_wait(struct supervisor *supervisor, struct child *child, struct watch *watch,
		   struct ending *ending, struct error *err);

/* Restores the caller's terminal. Call on every path after supervise_begin, before printing. */
void supervise_end(struct supervisor *supervisor);
