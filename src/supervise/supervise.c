#include "supervise/supervise.h"

#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "container/child/tiny_init.h"
#include "container/launch/notify.h"
#include "sys/fd.h"
#include "sys/interrupt.h"
#include "sys/text/names.h"

int supervise_begin(struct supervisor *supervisor, bool subreaper, struct error *err)
{
	sigset_t all;
	sigfillset(&all);
	supervisor->terminal_is_raw = false;
	supervisor->signals = signalfd(-1, &all, SFD_CLOEXEC);
	if (supervisor->signals < 0 || sigprocmask(SIG_BLOCK, &all, NULL) < 0 ||
	    (subreaper && prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L) < 0)) {
		fd_drop(&supervisor->signals);
		return fail_errno(err, ERROR_SYSTEM, "cannot take charge of signals");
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
		return fail_errno(err, ERROR_SYSTEM, "cannot put the terminal in raw mode");
	supervisor->terminal_is_raw = true;
	return 0;
}

/* One wait for one child. */
struct vigil {
	const struct supervisor *supervisor;
	struct child *child;
	struct watch *watch;
	struct relay *relay;
	bool asked_to_end, stopping, ended;
	int status;
	struct rusage usage;
};

/* Reaps the orphans that we have adopted too. */
static void reap(struct vigil *vigil)
{
	int status = 0;
	struct rusage usage;
	for (pid_t pid = 0; (pid = wait4(-1, &status, WNOHANG, &usage)) > 0;)
		if (pid == vigil->child->pid) {
			vigil->status = status;
			vigil->usage = usage;
			vigil->ended = true;
		}
}

/* Returns the number of a signal that was meant for the child, 0 for any other, or -1. */
static int take_signal(struct vigil *vigil, struct error *err)
{
	struct signalfd_siginfo info;
	if (read(vigil->supervisor->signals, &info, sizeof(info)) != sizeof(info))
		return fail_errno(err, ERROR_SYSTEM, "cannot read a signal");
	if (info.ssi_signo == SIGCHLD)
		reap(vigil);
	else if (info.ssi_signo == SIGWINCH && vigil->child->terminal >= 0)
		relay_resize(vigil->child->terminal);
	else if ((pid_t)info.ssi_pid != getpid()) /* which is the SIGPIPE of our own write */
		return (int)info.ssi_signo;
	return 0;
}

/*
 * A container that dies with its caller cannot ignore it for ever. SIGINT does not count, as interactive
 * programs take any number. The second request is not a kill yet, as timeout(1) sends two at once.
 */
static void forward_signal(struct vigil *vigil, int number)
{
	if (vigil->child->target.plan.die_with_caller && interrupt_asks_to_end(number) && number != SIGINT) {
		if (number == SIGHUP && interrupt_is_ignored(number))
			return;
		if (number == SIGHUP || vigil->asked_to_end)
			watch_give_notice(vigil->watch);
		vigil->asked_to_end = true;
	}
	pidfd_send_signal(vigil->child->pidfd, number, NULL, 0);
}

static int stop(struct vigil *vigil, struct error *err)
{
	enum { INIT_PATIENCE_MS = 1000 };
	const struct watch_target *target = &vigil->child->target;
	int pidfd = vigil->child->pidfd;
	vigil->stopping = true;
	watch_release_init(vigil->watch);
	/* Without a cgroup, only init can add up the CPU time. */
	if (target->plan.init && vigil->watch->measures && !target->cgroup.dirs.count &&
	    pidfd_send_signal(pidfd, TINY_INIT_END, NULL, 0) == 0 &&
	    fd_wait(pidfd, POLLIN, INIT_PATIENCE_MS) > 0)
		return 0;

	/* A cgroup's kill need not wait until init gets a turn among the processes of a fork storm. */
	scoped_arena arena = { 0 };
	pidfd_send_signal(pidfd, SIGKILL, NULL, 0);
	return cgroup_kill(&arena, &target->cgroup, SIGKILL, err);
}

static int enforce_limits(struct vigil *vigil, bool oom_stirred, int *wait_ms, struct error *err)
{
	*wait_ms = -1;
	if (vigil->stopping)
		return 0;
	if (vigil->relay->cut)
		vigil->watch->reached = LIMIT_OUTPUT;
	else if (watch_check(vigil->watch, oom_stirred, wait_ms, err) < 0)
		return -1;
	return vigil->watch->reached || vigil->watch->overdue ? stop(vigil, err) : 0;
}

static int await_end(struct vigil *vigil, struct error *err)
{
	enum { SIGNALS, NOTIFY, OOM, REPORT, RELAY };
	const struct child *child = vigil->child;
	const struct cgroup_oom_watch *oom = &vigil->watch->oom;
	struct pollfd events[RELAY + RELAY_STREAMS] = {
		[SIGNALS] = { vigil->supervisor->signals, POLLIN },
		[NOTIFY] = { child->notify, POLLIN },
	};
	while (!vigil->ended) {
		int wait_ms = -1;
		if (enforce_limits(vigil, events[OOM].revents, &wait_ms, err) < 0)
			return -1;
		events[OOM] = (struct pollfd){ vigil->stopping ? -1 : oom->fd, oom->events };
		events[REPORT] =
			(struct pollfd){ vigil->watch->holds_init ? child->target.channel : -1, POLLIN };
		relay_watch(vigil->relay, events + RELAY);
		long ready = TEMP_FAILURE_RETRY(
			poll(events, COUNT(events), relay_patience(vigil->relay, wait_ms)));
		if (ready < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot wait for the container");
		if (ready == 0)
			relay_idle(vigil->relay);

		relay_step(vigil->relay, events + RELAY);
		if (events[REPORT].revents)
			watch_release_init(vigil->watch);
		if (events[NOTIFY].revents)
			notify_forward(child->notify, child->notify_socket, 0);
		int number = events[SIGNALS].revents ? take_signal(vigil, err) : 0;
		if (number < 0)
			return -1;
		if (number)
			forward_signal(vigil, number);
	}
	return 0;
}

/* A slow reader is waited for, unless it may be the very reason that time ran out. */
static int pass_rest(struct vigil *vigil, enum limit limit, struct error *err)
{
	enum { STALLED_MS = 1000 };
	struct pollfd events[1 + RELAY_STREAMS] = { { vigil->supervisor->signals, POLLIN } };
	for (int number = 0; !interrupt_asks_to_end(number) && relay_collect(vigil->relay);) {
		relay_watch(vigil->relay, events + 1);
		long ready = TEMP_FAILURE_RETRY(
			poll(events, COUNT(events), limit == LIMIT_TIMEOUT ? STALLED_MS : -1));
		if (ready <= 0)
			return ready < 0 ? fail_errno(err, ERROR_SYSTEM,
						      "cannot pass on the container's output")
					 : 0;
		relay_step(vigil->relay, events + 1);
		if (events[0].revents && (number = take_signal(vigil, err)) < 0)
			return -1;
	}
	errno = vigil->relay->failure;
	return errno ? fail_errno(err, ERROR_SYSTEM, "cannot pass on the container's output") : 0;
}

int supervise_wait(struct supervisor *supervisor, struct child *child, struct watch *watch,
		   struct ending *ending, struct error *err)
{
	struct relay *relay = &supervisor->relay;
	relay_begin(relay, child->terminal, &child->target);
	struct vigil vigil = { supervisor, child, watch, relay };
	if ((child->terminal >= 0 && make_raw(supervisor, err) < 0) || await_end(&vigil, err) < 0)
		return -1;

	*ending = watch_finish(watch, vigil.status, &vigil.usage);
	if (pass_rest(&vigil, ending->limit, err) < 0)
		return -1;
	/* Even if the program was done before we read that far. */
	if (relay->cut && !ending->limit)
		ending->limit = LIMIT_OUTPUT;
	return 0;
}

void supervise_end(struct supervisor *supervisor)
{
	/* Signals stay blocked: one meant for the child must not end us before we have cleaned up. */
	if (supervisor->terminal_is_raw)
		tcsetattr(STDIN_FILENO, TCSANOW, &supervisor->saved_terminal);
	supervisor->terminal_is_raw = false;
	fd_drop(&supervisor->signals);
}
