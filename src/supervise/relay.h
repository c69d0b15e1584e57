/*
 * Copying between our standard streams and a container's terminal or pipes. No step blocks for more than a
 * moment, so a reader that stalls delays neither a signal nor a time limit.
 */
#pragma once

#include <poll.h>

#include "supervise/watch.h"

enum { RELAY_INPUT, RELAY_OUTPUT, RELAY_ERRORS, RELAY_STREAMS };

struct relay_stream {
	int from, to; /* from is -1 once nothing more will be read */
	int shared;   /* the end that is the caller's, if it may block; or -1 */
	int *pipe;    /* holds the container's end, if that is a pipe for us to close */
	size_t sent, held;
	char bytes[16384];
};

struct relay {
	struct relay_stream streams[RELAY_STREAMS];
	struct oci_u64 allowance; /* how much more output may pass */
	bool cut;                 /* there was more */
	int failure;              /* the errno for which output from a pipe was lost, or 0 */
	size_t collected;         /* since the program ended */
};

/* Before the program starts: gives the terminal our size, and line ends that suit our output. */
int relay_prepare(int terminal, struct error *err);

void relay_resize(int terminal);

/*
 * The pipes that the plan needs where there is no terminal. ends are for the child's 1 and 2, or -1. One for
 * its input becomes our own 0, until watch_target_close.
 */
int relay_make_pipes(struct watch_target *target, int ends[static 2], struct error *err);

/* terminal is the master side, or -1. */
void relay_begin(struct relay *relay, int terminal, struct watch_target *target);

/* What to wait for, and then what to do about it. All signals are blocked. */
void relay_watch(const struct relay *relay, struct pollfd events[static RELAY_STREAMS]);
void relay_step(struct relay *relay, const struct pollfd events[static RELAY_STREAMS]);

/* Shortens a timeout for poll as the relay needs. Call relay_idle whenever it has run out. */
int relay_patience(const struct relay *relay, int wait_ms);
void relay_idle(struct relay *relay);

/* After the program has ended: picks up what it wrote last. Returns whether any output waits to be passed. */
bool relay_collect(struct relay *relay);
