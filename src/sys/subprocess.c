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

/* The descriptors that connect us with the child. */
struct channels {
	int input;      /* a file that holds its standard input */
	int capture;    /* a file for the output that has nowhere else to go */
	int failure[2]; /* a pipe on which it sends errno if it cannot execute the program */
};

static void channels_close(struct channels *channels)
{
	fd_drop(&channels->failure[1]);
	fd_drop(&channels->failure[0]);
	fd_drop(&channels->capture);
	fd_drop(&channels->input);
}
#define scoped_channels __attribute__((cleanup(channels_close))) struct channels

static int channels_open(struct channels *channels, struct oci_text input)
{
	/* Files, not pipes: neither a large input nor a daemon that keeps the output open can stall us. */
	channels->input = memfd_create("input", MFD_CLOEXEC);
	if (channels->input < 0)
		return -1;
	channels->capture = memfd_create("output", MFD_CLOEXEC);
	if (channels->capture < 0)
		return -1;
	if (fd_write_all(channels->input, input.bytes, input.length) < 0)
		return -1;
	if (lseek(channels->input, 0, SEEK_SET) < 0)
		return -1;
	if (fcntl(channels->capture, F_SETFL, O_APPEND) < 0)
		return -1;
	return pipe2(channels->failure, O_CLOEXEC);
}

static int redirect_output(const struct subprocess *subprocess, int stream, int capture)
{
	int given = subprocess->outputs ? subprocess->outputs[stream - STDOUT_FILENO] : -1;
	return dup2(given >= 0 ? given : capture, stream);
}

/* Runs in the child. Returns only on failure, with errno set. */
static int exec_program(const struct subprocess *subprocess, const struct channels *channels, pid_t parent)
{
	/* With a process group of its own, a time-out can kill the program's children too. */
	if (setpgid(0, 0) < 0)
		return -1;
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		return -1;
	/* If the parent died before that call, the signal will never come. */
	if (getppid() != parent)
		return -1;
	if (task_reset_signals() < 0)
		return -1;
	if (subprocess->dir >= 0 && fchdir(subprocess->dir) < 0)
		return -1;
	if (dup2(channels->input, STDIN_FILENO) < 0)
		return -1;
	if (redirect_output(subprocess, STDOUT_FILENO, channels->capture) < 0)
		return -1;
	if (redirect_output(subprocess, STDERR_FILENO, channels->capture) < 0)
		return -1;
	if (fd_close_others(3, &channels->failure[1], 1) < 0)
		return -1;

	char *const *argv = (char *const *)subprocess->argv;
	char *const *envp = (char *const *)subprocess->envp;
	return subprocess->search ? execvpe(subprocess->path, argv, envp)
				  : execve(subprocess->path, argv, envp);
}

static _Noreturn void child_main(const struct subprocess *subprocess, const struct channels *channels,
				 pid_t parent)
{
	exec_program(subprocess, channels, parent);
	int number = errno;
	fd_write_all(channels->failure[1], &number, sizeof(number));
	_exit(127);
}

static int poll_timeout_ms(int seconds)
{
	if (!seconds)
		return -1;
	return seconds > INT_MAX / 1000 ? INT_MAX : seconds * 1000;
}

/* Returns 1 if the child is ready to be reaped, 0 if its time ran out, or -1. */
static int await_child(const struct subprocess *subprocess, pid_t pid)
{
	/* With nothing to watch for but its end, the caller's waitpid does the waiting. */
	if (!subprocess->timeout_seconds && subprocess->on_interrupt == SUBPROCESS_AWAITED)
		return 1;
	scoped_fd pidfd = pidfd_open(pid, 0);
	if (pidfd < 0)
		return -1;
	int timeout_ms = poll_timeout_ms(subprocess->timeout_seconds);
	if (subprocess->on_interrupt == SUBPROCESS_AWAITED)
		return fd_wait(pidfd, POLLIN, timeout_ms);
	int grace_ms = subprocess->on_interrupt == SUBPROCESS_GIVEN_GRACE ? INTERRUPT_GRACE_MS : 0;
	return interrupt_poll(&(struct pollfd){ pidfd, POLLIN }, 1, timeout_ms, &grace_ms);
}

/* Fills text with the end of the output, joined into one line, and returns it. */
static const char *read_tail(int output, char *text, size_t size)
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
	scoped_channels channels = { -1, -1, { -1, -1 } };
	if (channels_open(&channels, subprocess->input) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot prepare to run %s", subprocess->path);

	pid_t parent = getpid();
	pid_t pid = fork();
	if (pid == 0)
		child_main(subprocess, &channels, parent);
	if (pid < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot start a process for %s", subprocess->path);
	fd_drop(&channels.failure[1]);

	/* A successful execve closes the pipe with nothing written, and number stays 0. */
	int number = 0;
	int ended = -1;
	if (TEMP_FAILURE_RETRY(read(channels.failure[0], &number, sizeof(number))) >= 0)
		ended = await_child(subprocess, pid);
	if (ended < 0)
		number = errno;
	if (ended <= 0) {
		kill(-pid, SIGKILL);
		kill(pid, SIGKILL); /* in case it has left its process group */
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
	const char *tail = read_tail(channels.capture, text, sizeof(text));
	return fail(err, ERROR_SYSTEM, "%s %s%s%s", subprocess->path, task_describe(status).text,
		    *tail ? ": " : "", tail);
}
