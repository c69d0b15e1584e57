/*
 * Calls that are safe for some callers only. A filter cannot tell who calls, so it passes them to the tiny
 * init, which lets them go ahead or refuses them. Only their registers are judged, which cannot change
 * meanwhile.
 *
 * Scheduling another process. Init's shield holds only against a process that lacks that capability, and some
 * kernels, such as 6.12, do not ask in which user namespace it has it. So a caller must have none.
 *
 * ptrace with PTRACE_O_TRACEEXIT, which strace needs. A tracee then stops on its way out, even after SIGKILL,
 * until its tracer lets it go or is gone. In a ring of such tracers none could ever end. The request that
 * would close a ring comes from a thread that is traced, or is about to be, so that is refused.
 */
#pragma once

#include "config/seccomp/notice.h"

bool caller_checks_apply(const struct notice *notice);

/*
 * Lets the call go ahead and returns 0, or returns the errno with which to answer it. One thread of one
 * process must make all the checks for a container.
 */
int caller_checks_pass(const struct notice *notice);
