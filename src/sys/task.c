#include "sys/task.h"

#include <errno.h>
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/procfs.h"

pid_t task_clone(uint64_t flags, int cgroup, int *pidfd)
{
	struct clone_args args = {
		.flags = flags | (cgroup >= 0 ? CLONE_INTO_CGROUP : 0) | (pidfd ? CLONE_PIDFD : 0),
		.pidfd = (uintptr_t)pidfd,
		.cgroup = cgroup >= 0 ? (unsigned)cgroup : 0,
		/*
		 * With CLONE_PARENT the child gets our own exit signal, and clone3 refuses to take another.
		 */
		.exit_signal = flags & CLONE_PARENT ? 0 : SIGCHLD,
	};
	return (pid_t)syscall(SYS_clone3, &args, sizeof(args));
}

void task_move_off_our_cpu(pid_t pid)
{
	cpu_set_t others;
	int cpu = sched_getcpu();
	if (cpu < 0 || sched_getaffinity(0, sizeof(others), &others) < 0)
		return;
	CPU_CLR((size_t)cpu, &others);
	sched_setaffinity(pid, sizeof(others), &others);
}

int task_reap(pid_t pid)
{
	int status = 0;
	return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 ? -1 : status;
}

bool task_is_exiting(int proc, pid_t pid)
{
	enum { PF_EXITING = 0x4 };
	uint64_t flags = 0;
	return procfs_task_flags(proc, pid, &flags) == 0 && flags & PF_EXITING;
}

int task_reset_actions(void)
{
	/*
	 * The C library's sigaction refuses the two signals that it reserves, so we call the kernel directly.
	 * An action of all zeros means the default, whatever the architecture's layout.
	 */
	static const uint64_t default_action[8];
	for (int number = 1; number < NSIG; number++)
		if (number != SIGKILL && number != SIGSTOP &&
		    syscall(SYS_rt_sigaction, number, default_action, NULL, NSIG / 8) < 0)
			return -1;
	return 0;
}

int task_unblock_signals(void)
{
	sigset_t none;
	sigemptyset(&none);
	return sigprocmask(SIG_SETMASK, &none, NULL);
}

int task_reset_signals(void)
{
	return task_reset_actions() < 0 ? -1 : task_unblock_signals();
}

struct task_ending task_describe(int status)
{
	struct task_ending ending;
	if (WIFEXITED(status))
		snprintf(ending.text, sizeof(ending.text), "exited with status %d", WEXITSTATUS(status));
	else if (sigabbrev_np(WTERMSIG(status)))
		snprintf(ending.text, sizeof(ending.text), "was killed by SIG%s",
			 sigabbrev_np(WTERMSIG(status)));
	else
		snprintf(ending.text, sizeof(ending.text), "was killed by signal %d", WTERMSIG(status));
	return ending;
}
