#include "container/child/tiny_init.h"

#include <sys/wait.h>

#include "container/child/slice.h"
#include "container/launch/channel.h"
#include "sys/fd.h"

enum { EXIT_BY_SIGNAL = 128 };

/* What a terminal sends to a whole job. */
static bool is_for_job(int number)
{
	return number == SIGINT || number == SIGQUIT || number == SIGHUP || number == SIGWINCH;
}

/* Whether the program was among the dead. */
static bool reap(pid_t program, int *status)
{
	for (pid_t pid = 0; (pid = waitpid(-1, status, WNOHANG | WUNTRACED)) > 0;) {
		if (pid == program && !WIFSTOPPED(*status))
			return true;
		/* No shell is there to resume it after Ctrl-Z. */
		if (pid == program && WSTOPSIG(*status) == SIGTSTP)
			kill(-program, SIGCONT);
	}
	return false;
}

/* The lowest signal is handed out first, so a flood of others would starve this one. Anyone may send it. */
static bool is_told_to_end(int taken)
{
	sigset_t pending;
	return taken == TINY_INIT_END ||
	       (sigpending(&pending) == 0 && sigismember(&pending, TINY_INIT_END) == 1);
}

static int await_program(pid_t program, const sigset_t *all)
{
	for (;;) {
		int status = 0;
		siginfo_t info;
		int number = sigwaitinfo(all, &info);
		if (is_told_to_end(number))
			kill(-1, SIGKILL);
		if (reap(program, &status))
			return status;
		/* A sender in this namespace has a pid, and may signal the program itself. */
		if (number < 0 || number == SIGCHLD || info.si_code != SI_USER || info.si_pid != 0)
			continue;
		if (!is_for_job(number) || kill(-program, number) < 0)
			kill(program, number);
	}
}

static _Noreturn void serve(pid_t program, int channel, const sigset_t *all)
{
	/* The gate goes too, so that start waits only for the program's execve. */
	if (fd_close_others(0, &channel, 1) < 0)
		_exit(1);
	slice_shorten();
	int status = await_program(program, all);
	kill(-1, SIGKILL);
	channel_send(channel, MESSAGE_ENDED, status, NULL, 0, &(struct error){ 0 });
	while (wait(NULL) > 0)
		;
	/* Until the runtime shuts its end, we keep the cgroup from being empty, and so from being removed. */
	char byte = 0;
	while (read(channel, &byte, 1) > 0)
		;
	_exit(WIFSIGNALED(status) ? EXIT_BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status));
}

int tiny_init_fork(int channel, bool has_terminal, struct error *err)
{
	scoped_fd held = channel;
	if (getpid() != 1)
		return fail(err, ERROR_SYSTEM, "the tiny init is not the first process of a pid namespace");

	sigset_t all;
	sigset_t before;
	sigfillset(&all);
	pid_t program = sigprocmask(SIG_BLOCK, &all, &before) < 0 ? -1 : fork();
	if (program < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot start the program under the tiny init");
	if (program > 0)
		serve(program, held, &all);

	/* A job of its own, as under a shell. */
	if (setpgid(0, 0) < 0 || (has_terminal && tcsetpgrp(STDIN_FILENO, getpid()) < 0) ||
	    sigprocmask(SIG_SETMASK, &before, NULL) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make the program a job of its own");
	return 0;
}
