/* Making and waiting for processes. Functions return -1 with errno set. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * Like fork, with clone flags. The child starts in cgroup, an open cgroup v2 folder, unless that is -1. pidfd
 * may be null.
 */
pid_t task_clone(uint64_t flags, int cgroup, int *pidfd);

/*
 * Takes our current CPU out of a new child's affinity. A child often starts on its parent's CPU, above all in
 * a virtual machine, and the two would then take turns instead of working at once. The child has to widen its
 * affinity again.
 */
void task_move_off_our_cpu(pid_t pid);

/* Reaps a child; returns its status as from waitpid. */
int task_reap(pid_t pid);

/* Whether a process has begun to exit. proc is the handle of sys/procfs.h. */
bool task_is_exiting(int proc, pid_t pid);

/* Resets and unblocks every signal, because ignored and blocked signals would stay so after execve. */
int task_reset_signals(void);
/* Its two halves, for a parent that does the costly one once for all of its children. */
int task_reset_actions(void);
int task_unblock_signals(void);

/* "exited with status 3" or "was killed by SIGKILL". */
struct task_ending {
	char text[48];
};
struct task_ending task_describe(int status);
