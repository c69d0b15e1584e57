#include "sys/task.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sys/fd.h"
#include "sys/procfs.h"

pid_t task_clone(uint64_t flags, int cgroup, int *pidfd)
{
	struct clone_args args = {
		.flags = flags | (cgroup >= 0 ? CLONE_INTO_CGROUP : 0) | (pidfd ? CLONE_PIDFD : 0),
		.pidfd = (uintptr_t)pidfd,
		.cgroup = cgroup >= 0 ? (unsigned)cgroup : 0,
		.exit_signal = flags & CLONE_PARENT ? 0 : SIGCHLD, /* a sibling inherits ours */
	};
	return (pid_t)syscall(SYS_clone3, &args, sizeof(args));
}

void task_send_aside(pid_t pid)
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
	enum { FLAGS_FIELD = 9, PF_EXITING = 0x4 };
	char path[32];
	uint64_t fields[FLAGS_FIELD + 1] = { 0 };
	snprintf(path, sizeof(path), "%d/stat", pid);
	scoped_fd stat = procfs_open(proc, path, O_RDONLY);
	return stat >= 0 && procfs_read_stat(stat, fields, FLAGS_FIELD + 1) == 0 &&
	       fields[FLAGS_FIELD] & PF_EXITING;
}

int task_reset_signals(void)
{
	/* The C library hides two signals from sigaction. To the kernel, all zeros is the default action. */
	static const uint64_t default_action[8];
	for (int number = 1; number < NSIG; number++)
		if (number != SIGKILL && number != SIGSTOP &&
		    syscall(SYS_rt_sigaction, number, default_action, NULL, NSIG / 8) < 0)
			return -1;
	sigset_t none;
	sigemptyset(&none);
	return sigprocmask(SIG_SETMASK, &none, NULL);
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
