/* Starts `cleat keeper` as a child of the caller, and reaps it. */
#pragma once

#include "lib/call.h"

/*
 * Starts the program, and sets *socket to a connection to it. *pidfd is -1 if the program has ended at once
 * and is gone already. Both are -1 after a failure.
 */
int program_start(const struct call *call, int *socket, int *pidfd);

/* Waits until the program has ended. It does not matter if someone else reaps it, or if pidfd is -1. */
void program_reap(int pidfd);

/* Kills the program unless it ends within this time. */
void program_kill_after(int pidfd, int timeout_ms);
