#include "sys/subprocess.h"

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
#include "sys/interrupt.h"
#include "sys/task.h"

static int subprocess_redirect(const struct subprocess *subprocess, int stream, int fallback)
{
	int given = subprocess->outputs ? subprocess->outputs[stream - STDOUT_FILENO] : -1;
	return dup2(given >= 0 ? given : fallback, stream);
}

static _Noreturn void subprocess_exec(const struct subprocess *subprocess, pid_t parent, int input,
				      int output, int report)
{
	/* It has a process group of its own so that a time-out can end its children, and it ends with us. */
	if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
	    task_reset_signals() == 0 && (subprocess->dir < 0 || fchdir(subprocess->dir) == 0) &&
	    dup2(input, STDIN_FILENO) >= 0 && subprocess_redirect(subprocess, STDOUT_FILENO, output) >= 0 &&
	    subprocess_redirect(subprocess, STDERR_FILENO, output) >= 0 &&
	    fd_close_others(3, &report, 1) == 0)
		(subprocess->search ? execvpe : execve)(subprocess->path, (char *const *)subprocess->argv,
							(char *const *)subprocess->envp);
	int number = errno;
	fd_write_all(report, &number, sizeof(number));
	_exit(127);
}

/* 1 if it ended in time, 0 if not, or -1. */
static int subprocess_await(const struct subprocess *subprocess, pid_t pid)
{
	int seconds = subprocess->timeout_seconds;
	if (!seconds && subprocess->on_interrupt == SUBPROCESS_AWAITED)
		return 1;
	int timeout_ms = !seconds ? -1 : seconds > INT_MAX / 1000 ? INT_MAX : seconds * 1000;
	int grace_ms = subprocess->on_interrupt == SUBPROCESS_GIVEN_GRACE ? INTERRUPT_GRACE_MS : 0;
	scoped_fd pidfd = pidfd_open(pid, 0);
	if (pidfd < 0)
		return -1;
	return subprocess->on_interrupt == SUBPROCESS_AWAITED
		       ? fd_wait(pidfd, POLLIN, timeout_ms)
		       : interrupt_poll(&(struct pollfd){ pidfd, POLLIN }, 1, timeout_ms, &grace_ms);
}

/* The end of the output, on one line. */
static const char *subprocess_last_words(int output, char *text, size_t size)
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

int subprocess_run(const struct subprocess *subprocess, struct error *err)
{
	/* Files, not pipes: neither a large input nor a daemon that keeps the output open can stall us. */
	scoped_fd input = memfd_create("input", MFD_CLOEXEC);
	scoped_fd output = memfd_create("output", MFD_CLOEXEC);
	int ends[2];
	if (input < 0 || output < 0 ||
	    fd_write_all(input, subprocess->input.bytes, subprocess->input.length) < 0 ||
	    lseek(input, 0, SEEK_SET) < 0 || fcntl(output, F_SETFL, O_APPEND) < 0 ||
	    pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot prepare to run %s", subprocess->path);
	scoped_fd report = ends[0];
	scoped_fd reporter = ends[1];

	pid_t parent = getpid();
	pid_t pid = fork();
	if (pid == 0)
		subprocess_exec(subprocess, parent, input, output, reporter);
	if (pid < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot start a process for %s", subprocess->path);
	fd_drop(&reporter);

	int number = 0;
	int ended = TEMP_FAILURE_RETRY(read(report, &number, sizeof(number))) < 0
			    ? -1
			    : subprocess_await(subprocess, pid);
	if (ended < 0)
		number = errno;
	if (ended <= 0) {
		kill(-pid, SIGKILL);
		kill(pid, SIGKILL);
	}
	int status = task_reap(pid);
	if (number == EINTR && interrupt_pending())
		return fail(err, ERROR_INTERRUPTED, "%s was interrupted by SIG%s", subprocess->path,
			    sigabbrev_np(interrupt_pending()));
	if (status < 0 || number) {
		errno = number ? number : errno;
		return fail_errno(err, ERROR_SYSTEM, "cannot run %s", subprocess->path);
	}
	if (!ended)
		return fail(err, ERROR_SYSTEM, "%s timed out after %d s", subprocess->path,
			    subprocess->timeout_seconds);
	if (status == 0)
		return 0;

	char text[400];
	const char *words = subprocess_last_words(output, text, sizeof(text));
	return fail(err, ERROR_SYSTEM, "%s %s%s%s", subprocess->path, task_describe(status).text,
		    *words ? ": " : "", words);
}
