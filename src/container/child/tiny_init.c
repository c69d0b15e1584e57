#include "container/child/tiny_init.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include "container/child/folder_modes.h"
#include "container/child/slice.h"
#include "container/launch/channel.h"
#include "sys/fd.h"

enum { EXIT_BY_SIGNAL = 128 };

struct program {
	pid_t pid;
	struct program_place place;
};

/* As waitpid for any child. *max_rss grows to the bytes of the largest process that has been reaped. */
static pid_t wait_and_measure(int *status, int options, uint64_t *max_rss)
{
	struct rusage usage;
	pid_t pid = wait4(-1, status, options, &usage);
	if (pid > 0 && (uint64_t)usage.ru_maxrss * 1024 > *max_rss)
		*max_rss = (uint64_t)usage.ru_maxrss * 1024;
	return pid;
}

/*
 * The kernel hands out the lowest signal first, so a flood of others would starve TINY_INIT_END unless we
 * looked among the pending ones. Its sender is not checked, as the program can only end itself with it.
 */
static bool end_is_pending(void)
{
	sigset_t pending;
	return sigpending(&pending) == 0 && sigismember(&pending, TINY_INIT_END) == 1;
}

/* Reaps the children that have ended. Returns true, with its *status, once the program is among them. */
static bool reap(struct program program, int *status, uint64_t *max_rss)
{
	for (bool has_killed = false;;) {
		/* A stream of orphans can keep us in this loop. */
		if (!has_killed && end_is_pending())
			has_killed = kill(-1, SIGKILL) == 0;
		pid_t pid = wait_and_measure(status, WNOHANG | WUNTRACED, max_rss);
		if (pid <= 0)
			return false;
		if (WIFSTOPPED(*status))
			place_resume(program.place, program.pid, pid, WSTOPSIG(*status));
		else if (pid == program.pid)
			return true;
	}
}

static int await_program(struct program program, const struct folder_modes *modes, const sigset_t *all,
			 uint64_t *max_rss)
{
	for (;;) {
		int status = 0;
		siginfo_t info;
		folder_modes_serve(modes);
		int number = sigwaitinfo(all, &info);
		if (number == TINY_INIT_END)
			kill(-1, SIGKILL);
		if (reap(program, &status, max_rss))
			return status;
		/* Only signals from outside are forwarded. A sender that is inside has a pid here. */
		if (number < 0 || number == SIGCHLD || info.si_code != SI_USER || info.si_pid != 0)
			continue;
		place_signal(program.pid, number);
	}
}

void tiny_init_finish(int channel, int status, uint64_t max_rss)
{
	kill(-1, SIGKILL);
	/* The status goes out at once, in case we are killed while we reap the others. */
	channel_send_ended(channel, status, max_rss);
	uint64_t reported = max_rss;
	while (wait_and_measure(NULL, 0, &max_rss) > 0)
		;
	if (max_rss > reported)
		channel_send_ended(channel, status, max_rss);
	/* Until the runtime shuts its end, we keep the cgroup from being empty, and so from being removed. */
	char byte = 0;
	while (read(channel, &byte, 1) > 0)
		;
	_exit(WIFSIGNALED(status) ? EXIT_BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status));
}

static _Noreturn void serve(struct program program, int channel, int listener, const sigset_t *all)
{
	/* The gate is closed too, so that start waits only for the program's execve. */
	const int keep[] = { channel, listener };
	if (fd_close_others(0, keep, COUNT(keep)) < 0)
		_exit(1);
	struct folder_modes modes = folder_modes_open(listener, all);
	slice_shorten();
	uint64_t max_rss = 0;
	int status = await_program(program, &modes, all, &max_rss);
	tiny_init_finish(channel, status, max_rss);
}

int tiny_init_fork(int channel, int listener, struct program_place place, struct error *err)
{
	scoped_fd held = channel;
	if (getpid() != 1)
		return fail(err, ERROR_SYSTEM, "the tiny init is not the first process of a pid namespace");

	sigset_t all;
	sigset_t before;
	sigfillset(&all);
	if (sigprocmask(SIG_BLOCK, &all, &before) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot start the program under the tiny init");
	pid_t pid = place_fork(place, err);
	if (pid < 0)
		return -1;
	if (pid > 0)
		serve((struct program){ pid, place }, held, listener, &all);

	if (sigprocmask(SIG_SETMASK, &before, NULL) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot reset the signals");
	return 0;
}
