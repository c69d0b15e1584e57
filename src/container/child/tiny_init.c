#include "container/child/tiny_init.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "config/process/terminal.h"
#include "container/child/folder_modes.h"
#include "container/child/slice.h"
#include "container/launch/channel.h"
#include "sys/fd.h"

enum { EXIT_BY_SIGNAL = 128 };

/* A terminal sends these signals to a whole process group, so we do the same. */
static bool is_for_group(int number)
{
	return number == SIGINT || number == SIGQUIT || number == SIGHUP || number == SIGWINCH;
}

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
static bool reap(pid_t program, int *status, uint64_t *max_rss)
{
	for (bool has_killed = false;;) {
		/* A stream of orphans can keep us in this loop. */
		if (!has_killed && end_is_pending())
			has_killed = kill(-1, SIGKILL) == 0;
		pid_t pid = wait_and_measure(status, WNOHANG | WUNTRACED, max_rss);
		if (pid <= 0)
			return false;
		if (pid == program && !WIFSTOPPED(*status))
			return true;
		/* There is no shell that could resume the program after Ctrl-Z. */
		if (pid == program && WSTOPSIG(*status) == SIGTSTP)
			kill(-program, SIGCONT);
	}
}

static int await_program(pid_t program, const struct folder_modes *modes, const sigset_t *all,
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
		if (!is_for_group(number) || kill(-program, number) < 0)
			kill(program, number);
	}
}

static _Noreturn void serve(pid_t program, int channel, int listener, const sigset_t *all)
{
	/* The gate is closed too, so that start waits only for the program's execve. */
	const int keep[] = { channel, listener };
	if (fd_close_others(0, keep, COUNT(keep)) < 0)
		_exit(1);
	struct folder_modes modes = folder_modes_open(listener, all);
	slice_shorten();
	uint64_t max_rss = 0;
	int status = await_program(program, &modes, all, &max_rss);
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

/* Returns only in the session's second process. *result gets the pid of that, or a negated errno. */
static void lead_session(pid_t *result)
{
	pid_t leader = getpid();
	pid_t program = setsid() < 0 ? -1 : fork();
	if (program != 0) {
		*result = program < 0 ? -errno : program;
		_exit(0);
	}
	/* A program must not see its parent die. */
	while (getppid() == leader)
		sched_yield();
}

/*
 * As fork, but the child is in a new session. It does not lead that, because setpgid fails in a leader. So a
 * process in between makes the session and exits, and we adopt its child.
 */
static pid_t fork_into_session(void)
{
	pid_t *shared =
		mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED)
		return -1;
	*shared = -ESRCH;
	pid_t leader = fork();
	if (leader == 0) {
		lead_session(shared);
		return 0;
	}
	pid_t result = leader < 0 || waitpid(leader, NULL, 0) < 0 ? -errno : *shared;
	munmap(shared, sizeof(*shared));
	if (result > 0)
		return result;
	errno = -result;
	return -1;
}

static int take_place(enum program_place place)
{
	if (place == PLACE_TERMINAL_SESSION ? setsid() < 0 : setpgid(0, 0) < 0)
		return -1;
	return place == PLACE_FOREGROUND_GROUP ? tcsetpgrp(STDIN_FILENO, getpid()) : 0;
}

int tiny_init_fork(int channel, int listener, enum program_place place, struct error *err)
{
	scoped_fd held = channel;
	if (getpid() != 1)
		return fail(err, ERROR_SYSTEM, "the tiny init is not the first process of a pid namespace");

	sigset_t all;
	sigset_t before;
	sigfillset(&all);
	pid_t program = -1;
	if (sigprocmask(SIG_BLOCK, &all, &before) == 0)
		program = place == PLACE_SESSION ? fork_into_session() : fork();
	if (program < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot start the program under the tiny init");
	if (program > 0)
		serve(program, held, listener, &all);

	if (take_place(place) < 0 || sigprocmask(SIG_SETMASK, &before, NULL) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make the program a job of its own");
	return place == PLACE_TERMINAL_SESSION ? terminal_take_control(err) : 0;
}
