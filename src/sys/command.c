#include "sys/command.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>

#include "sys/fd.h"
#include "sys/task.h"

static _Noreturn void command_exec(const struct command *command, pid_t parent, int input, int output,
				   int report)
{
	/* It has a process group of its own so that a time-out can end its children, and it ends with us. */
	if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
	    task_reset_signals() == 0 && (command->dir < 0 || fchdir(command->dir) == 0) &&
	    dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
	    dup2(output, STDERR_FILENO) >= 0 && fd_close_others(3, &report, 1) == 0)
		(command->search ? execvpe : execve)(command->path, (char *const *)command->argv,
						     (char *const *)command->envp);
	int number = errno;
	fd_write_all(report, &number, sizeof(number));
	_exit(127);
}

/* 1 if it ended in time, 0 if not, or -1. */
static int command_await(pid_t pid, int seconds)
{
	if (!seconds)
		return 1;
	scoped_fd pidfd = pidfd_open(pid, 0);
	return pidfd < 0 ? -1 : fd_wait(pidfd, POLLIN, seconds > INT_MAX / 1000 ? INT_MAX : seconds * 1000);
}

/* The end of the output, on one line. */
static const char *command_last_words(int output, char *text, size_t size)
{
	off_t start = lseek(output, 0, SEEK_END) - (off_t)size + 1;
	ssize_t length = pread(output, text, size - 1, start > 0 ? start : 0);
	while (length > 0 && isspace((unsigned char)text[length - 1]))
		length--;
	text[length > 0 ? length : 0] = '\0';
	for (ssize_t i = 0; i < length; i++)
		if (!text[i] || isspace((unsigned char)text[i]))
			text[i] = ' ';
	return text;
}

int command_run(const struct command *command, struct error *err)
{
	/* Files, not pipes: neither a large input nor a daemon that keeps the output open can stall us. */
	scoped_fd input = memfd_create("input", MFD_CLOEXEC);
	scoped_fd output = memfd_create("output", MFD_CLOEXEC);
	int ends[2];
	if (input < 0 || output < 0 || fd_write_all(input, command->input.bytes, command->input.length) < 0 ||
	    lseek(input, 0, SEEK_SET) < 0 || fcntl(output, F_SETFL, O_APPEND) < 0 ||
	    pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "cannot prepare to run %s", command->path);
	scoped_fd report = ends[0];
	scoped_fd reporter = ends[1];

	pid_t parent = getpid();
	pid_t pid = fork();
	if (pid == 0)
		command_exec(command, parent, input, output, reporter);
	if (pid < 0)
		return fail_errno(err, "cannot start a process for %s", command->path);
	fd_drop(&reporter);

	int number = 0;
	int ended = TEMP_FAILURE_RETRY(read(report, &number, sizeof(number))) < 0
			    ? -1
			    : command_await(pid, command->timeout_seconds);
	if (ended < 0)
		number = errno;
	if (ended <= 0) {
		kill(-pid, SIGKILL);
		kill(pid, SIGKILL);
	}
	int status = task_reap(pid);
	if (status < 0 || number) {
		errno = number ? number : errno;
		return fail_errno(err, "cannot run %s", command->path);
	}
	if (!ended)
		return fail(err, ERROR_SYSTEM, "%s timed out after %d s", command->path,
			    command->timeout_seconds);
	if (status == 0)
		return 0;

	char text[400];
	const char *words = command_last_words(output, text, sizeof(text));
	return fail(err, ERROR_SYSTEM, "%s %s%s%s", command->path, task_describe(status).text,
		    *words ? ": " : "", words);
}
