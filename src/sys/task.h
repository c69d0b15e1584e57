/* Making and waiting for processes. Functions return -1 with errno set. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Like fork, with clone flags. cgroup is a v2 folder to be born in, or -1. pidfd may be null. */
pid_t task_clone(uint64_t flags, int cgroup, int *pidfd);

/*
 * Asks that a new child run on another CPU than ours. It often starts on ours, above all in a virtual
 * machine, and the two then take turns. The child has to widen its affinity again.
 */
void task_send_aside(pid_t pid);

/* Reaps a child; returns its status as from waitpid. */
int task_reap(pid_t pid);

/* Whether a process has begun to exit. proc is the handle of sys/procfs.h. */
bool task_is_exiting(int proc, pid_t pid);

/* Puts every signal back to its default and blocks none: both survive execve. */
int task_reset_signals(void);

/* "exited with status 3" or "was killed by SIGKILL". */
struct task_ending {
	char text[48];
};
struct task_ending task_describe(int status);
