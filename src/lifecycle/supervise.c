#include "lifecycle/supervise.h"

#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "lifecycle/notify.h"
#include "lifecycle/relay.h"
#include "sys/fd.h"
#include "sys/names.h"

int supervise_begin(struct supervisor *supervisor, bool subreaper, struct error *err)
{
	sigset_t all;
	sigfillset(&all);
	*supervisor = (struct supervisor){ .signals = signalfd(-1, &all, SFD_CLOEXEC) };
	if (supervisor->signals < 0 || sigprocmask(SIG_BLOCK, &all, NULL) < 0 ||
	    (subreaper && prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L) < 0)) {
		fd_drop(&supervisor->signals);
		return fail_errno(err, "cannot take charge of signals");
	}
	return 0;
}

static int make_raw(struct supervisor *supervisor, struct error *err)
{
	if (tcgetattr(STDIN_FILENO, &supervisor->saved_terminal) < 0)
		return 0; /* not a terminal */
	struct termios raw = supervisor->saved_terminal;
	cfmakeraw(&raw);
	if (!isatty(STDOUT_FILENO))
		raw.c_oflag = supervisor->saved_terminal.c_oflag; /* for whatever our output is piped to */
	if (tcsetattr(STDIN_FILENO, TCSANOW, &raw) < 0)
		return fail_errno(err, "cannot put the terminal in raw mode");
	supervisor->terminal_is_raw = true;
	return 0;
}

/* Reaps the orphans that we have adopted too. Returns whether the child was among the dead. */
static bool reap(pid_t child, int *status)
{
	bool ended = false;
	int any = 0;
	for (pid_t pid = 0; (pid = waitpid(-1, &any, WNOHANG)) > 0;)
		if (pid == child) {
			*status = any;
			ended = true;
		}
	return ended;
}

/* 1 once the child has ended. */
static int take_signal(const struct supervisor *supervisor, const struct child *child, int *status,
		       struct error *err)
{
	struct signalfd_siginfo info;
	if (read(supervisor->signals, &info, sizeof(info)) != sizeof(info))
		return fail_errno(err, "cannot read a signal");
	if (info.ssi_signo == SIGCHLD)
		return reap(child->pid, status);
	if (info.ssi_signo == SIGWINCH && child->terminal >= 0)
		relay_resize(child->terminal);
	else if ((pid_t)info.ssi_pid != getpid()) /* which is the SIGPIPE of our own write */
		pidfd_send_signal(child->pidfd, (int)info.ssi_signo, NULL, 0);
	return 0;
}

int supervise_wait(struct supervisor *supervisor, const struct child *child, int *status, struct error *err)
{
	struct relay relay = { .terminal = child->terminal };
	if (child->terminal >= 0 && make_raw(supervisor, err) < 0)
		return -1;

	struct pollfd events[4] = { { supervisor->signals, POLLIN }, { child->notify, POLLIN } };
	for (int ended = 0; !ended;) {
		relay_watch(&relay, events + 2);
		if (TEMP_FAILURE_RETRY(poll(events, COUNT(events), -1)) < 0)
			return fail_errno(err, "cannot wait for the container");
		relay_step(&relay, events + 2);
		if (events[1].revents)
			notify_forward(child->notify, child->notify_socket, 0);
		if (events[0].revents && (ended = take_signal(supervisor, child, status, err)) < 0)
			return -1;
	}
	relay_drain(&relay);
	return 0;
}

void supervise_end(struct supervisor *supervisor)
{
	/* Signals stay blocked: one that was meant for the child must not end us before we have cleaned up.
	 */
	if (supervisor->terminal_is_raw)
		tcsetattr(STDIN_FILENO, TCSANOW, &supervisor->saved_terminal);
	supervisor->terminal_is_raw = false;
	fd_drop(&supervisor->signals);
}
