/*
 * For a kernel whose terminals send no signals. The agent takes the keys for them out of the input, and sends
 * each signal to the session's leader. Only a member of the session can learn which job is in the foreground.
 */
#pragma once

#include <sys/types.h>

/* As write, to a terminal's master side. */
ssize_t keys_write(int terminal, pid_t leader, const char *bytes, size_t length);

/* In the leader, which has blocked all signals. Passes on those of the keys, and SIGWINCH. */
_Noreturn void keys_relay(int terminal);
