/*
 * A foreground command blocks every signal, so that none can end it half-way. These functions let it give up
 * a wait when a blocked signal asks it to end: SIGHUP, SIGINT, SIGQUIT or SIGTERM, unless the caller has us
 * ignore that one. The signal stays pending. In a command that blocks nothing, they are ordinary waits.
 */
#pragma once

#include <poll.h>
#include <signal.h>
#include <stdbool.h>

#include "sys/error.h"

/* How long work that should not be cut off, such as cleaning up, may go on once such a signal is pending. */
enum { INTERRUPT_GRACE_MS = 10000 };

bool interrupt_asks_to_end(int number);

/* Whether the caller has us ignore a signal, as nohup does. While blocked, it still becomes pending. */
bool interrupt_is_ignored(int number);

/* The number of a pending signal that asks us to end, or 0. */
int interrupt_pending(void);

/* Fails, naming the signal, if one is pending. */
int interrupt_check(struct error *err);

/*
 * Like poll, but fails with EINTR when a signal is pending. If grace_ms is not null, it first goes on waiting
 * for that long, and subtracts the time used, so that several waits can share one allowance.
 */
int interrupt_poll(struct pollfd *events, nfds_t count, int timeout_ms, int *grace_ms);

/* The same for one descriptor, with no time-out and no grace. Returns 0, or -1 with errno set. */
int interrupt_wait(int fd, short events);

/* Like flock. It outlasts a signal by INTERRUPT_GRACE_MS, because cleaning up may need the lock. */
int interrupt_flock(int fd, int kind);

/* As fail_errno after one of these waits, but names the signal if that is what ended it. */
#define fail_wait_at(err, field, ...) \
	(errno == EINTR && interrupt_check(err) < 0 ? -1 \
						    : fail_errno_at(err, ERROR_SYSTEM, field, __VA_ARGS__))
#define fail_wait(err, ...) fail_wait_at(err, NULL, __VA_ARGS__)

/* Lets those signals end us at once, for as long as there is nothing to undo. Returns the mask to restore. */
sigset_t interrupt_allow(void);
void interrupt_restore(const sigset_t *mask);
