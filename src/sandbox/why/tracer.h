/*
 * How the watcher stops the calls that are allowed. A listener would do, but a signal can interrupt a call
 * that waits for one. A shell whose child has just ended would then be told that a file does not exist. A
 * tracer's stops cannot be interrupted.
 */
#pragma once

#include <linux/seccomp.h>
#include <stdbool.h>
#include <sys/types.h>

/* A process can have only one tracer, so where debuggers are permitted the listener has to do. */
bool tracer_suits(unsigned permits);

/*
 * Traces init, and all that it starts. SIGCHLD must be blocked. Returns a descriptor that is readable when
 * there may be a stop, or -1 with errno set.
 */
int tracer_attach(pid_t init);

/*
 * Lets each process that has stopped go on, once. First it shows each call to see. The current folder must be
 * the /proc of the caller's pid namespace.
 */
void tracer_take_stops(int stops, pid_t init, void (*see)(void *context, const struct seccomp_notif *call),
		       void *context);
