/*
 * PID 1 for a program that was not written to be one: the kernel would drop its unhandled signals, abort's
 * included. It reaps orphans, forwards signals, and tells the runtime how the program ended. An exit status
 * could not do that, as 137 may mean SIGKILL or exit(137).
 */
#pragma once

#include <linux/capability.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "container/child/place.h"
#include "sys/error.h"

/* Asks the tiny init to kill and reap all other processes. Unlike SIGKILL, that keeps their CPU time. */
#define TINY_INIT_END SIGRTMAX

/*
 * A capability that the tiny init keeps. The kernel lets no process renice, pin or trace one that has a
 * capability which it lacks, so the program cannot slow down its own end. CAP_LEASE allows next to nothing,
 * and the program loses it at execve.
 */
#define TINY_INIT_SHIELD (UINT64_C(1) << CAP_LEASE)

/*
 * The container's first process calls this once it is confined and guarded, and becomes the tiny init.
 * The call returns only in the new process that is to execute the program, or on failure. Either way it has
 * closed the channel. listener is the seccomp filter's, if the tiny init is to answer that, and otherwise -1.
 */
int tiny_init_fork(int channel, int listener, struct program_place place, struct error *err);

/* Init's last steps: it kills and reaps all other processes, reports this wait status, and exits. */
_Noreturn void tiny_init_finish(int channel, int status, uint64_t max_rss);
