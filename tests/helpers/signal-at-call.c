/*
 * signal-at-call SIGNAL COMMAND...
 *
 * Runs COMMAND, and sends it that signal, by number, as it enters its first pidfd_send_signal. Exits as a
 * shell would report COMMAND's end.
 */
#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void run_to_call(pid_t pid)
{
	int status = 0;
	struct __ptrace_syscall_info call = { 0 };
	if (waitpid(pid, &status, 0) < 0 ||
	    ptrace(PTRACE_SETOPTIONS, pid, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL) < 0)
		err(125, "cannot trace the command");
	while (call.op != PTRACE_SYSCALL_INFO_ENTRY || call.entry.nr != SYS_pidfd_send_signal)
		if (ptrace(PTRACE_SYSCALL, pid, 0, 0) < 0 || waitpid(pid, &status, 0) < 0 ||
		    ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(call), &call) < 0)
			err(125, "the command did not get as far as the call");
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(125, "usage: signal-at-call SIGNAL COMMAND...");
	pid_t pid = fork();
	if (pid < 0)
		err(125, "fork");
	if (pid == 0) {
		if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
			execv(argv[2], argv + 2);
		err(125, "%s", argv[2]);
	}

	int status = 0;
	run_to_call(pid);
	kill(pid, (int)strtol(argv[1], NULL, 10));
	ptrace(PTRACE_DETACH, pid, 0, 0); /* This fails, harmlessly, after SIGKILL. */
	if (waitpid(pid, &status, 0) < 0)
		err(125, "waitpid");
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
