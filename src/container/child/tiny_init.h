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

#include "sys/error.h"

/* Asks it to kill everything. Unlike after SIGKILL, their CPU time is then added to its own. */
#define TINY_INIT_END SIGRTMAX

/*
 * The kernel lets no process renice, pin or trace one with a capability that it lacks, so the program cannot
 * slow down its own end. This one gives next to nothing, and the program loses it at execve.
 */
#define TINY_INIT_SHIELD (UINT64_C(1) << CAP_LEASE)

/* Call once confined. Returns only in the program's process, or on failure. Both close the channel. */
int tiny_init_fork(int channel, bool has_terminal, struct error *err);
