#include "sandbox/inside/shepherd.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "container/child/place.h"
#include "container/child/slice.h"
#include "sandbox/inside/program.h"
#include "sandbox/inside/sweep.h"
#include "sys/clock.h"
#include "sys/fd.h"

struct shepherd {
	int channel;
	int signals;
	struct program_place place;

	pid_t program;
	int outcome; /* a pipe that brings the program's error, or ends at its execve; then -1 */
	bool program_has_ended, has_reported;
	int status;
	bool is_killing;
	unsigned sweeps;
};

int shepherd_fail_fork(struct error *err)
{
	if (errno == EAGAIN)
		suggest(err, "end some of the sandbox's processes, or make it with a higher --pids");
	return fail_errno(err, ERROR_SYSTEM, "cannot start a process in the sandbox");
}

/* A session of our own gives us a fair share of the processors, and a place for the terminal. */
static int prepare(struct shepherd *shepherd, struct error *err)
{
	sigset_t children;
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	if (fd_close_others(STREAM_COUNT, &shepherd->channel, 1) < 0 ||
	    prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L) < 0 ||
	    setsid() < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot prepare for the command");
	prctl(PR_SET_NAME, "cleat-shepherd");
	shepherd->signals = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
	return shepherd->signals < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot take charge of signals") : 0;
}

/* Returns the command's side. No command can have replaced the path, as none may mount anything. */
static int open_terminal(int channel, const struct order_settings *settings, struct error *err)
{
	scoped_fd master = open("/dev/pts/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	if (master < 0 && errno == ENOSPC)
		suggest(err, "end a command that has one: a sandbox has at most 64");
	if (master < 0 || unlockpt(master) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open a terminal");
	scoped_fd terminal = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (terminal < 0 || ioctl(terminal, TIOCSCTTY, 0) < 0 ||
	    order_set_up_terminal(terminal, settings) < 0 ||
	    !note_send(channel, &(struct note){ NOTE_TERMINAL }, master))
		return fail_errno(err, ERROR_SYSTEM, "cannot set up the terminal");
	return fd_take(&terminal);
}

static int start_program(struct shepherd *shepherd, struct program_start *start, struct error *err)
{
	struct order *order = &start->order;
	if (order_receive(start->arena, shepherd->channel, order, err) < 0)
		return -1;
	if (order->settings.tells_pid)
		note_send(shepherd->channel, &(struct note){ NOTE_BEGUN, getpid() }, -1);
	shepherd->place.has_terminal = order->settings.has_terminal;
	if (order->settings.has_terminal) {
		int terminal = open_terminal(shepherd->channel, &order->settings, err);
		if (terminal < 0)
			return -1;
		order->streams = (struct streams){ { terminal, terminal, terminal } };
	}

	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a pipe");
	start->outcome = ends[1];
	shepherd->outcome = ends[0];
	shepherd->program = _Fork();
	if (shepherd->program == 0)
		program_run(start);
	return shepherd->program < 0 ? shepherd_fail_fork(err) : 0;
}

static void take_outcome(struct shepherd *shepherd)
{
	struct note note = { NOTE_FAILED };
	if (read(shepherd->outcome, &note.error, sizeof(note.error)) != sizeof(note.error))
		note.type = NOTE_STARTED;
	note_send(shepherd->channel, &note, -1);
	fd_drop(&shepherd->outcome);
}

static void take_note(struct shepherd *shepherd)
{
	struct note note = note_receive(shepherd->channel, NULL);
	if (note.type == NOTE_HANG_UP)
		_exit(1); /* Init kills the rest. */
	if (note.type == NOTE_KILL)
		shepherd->is_killing = true;
	/* Once the program has been reaped, its pid may be another's. */
	if (note.type == NOTE_SIGNAL && !shepherd->program_has_ended)
		place_signal(shepherd->program, note.value);
}

/* A stream of orphans must not keep us from hearing KILL, so only so many are reaped in one turn. */
static enum reaping { SOME_LIVE, MORE_TO_REAP, NONE_LEFT } reap(struct shepherd *shepherd)
{
	enum { MOST_AT_ONCE = 1024 };
	struct signalfd_siginfo taken;
	if (read(shepherd->signals, &taken, sizeof(taken)) < 0 && errno != EAGAIN)
		_exit(1);
	for (int count = 0; count < MOST_AT_ONCE; count++) {
		int status = 0;
		pid_t pid = waitpid(-1, &status, WNOHANG | WUNTRACED);
		if (pid <= 0)
			return pid == 0 ? SOME_LIVE : NONE_LEFT;
		if (pid != shepherd->program || shepherd->program_has_ended)
			continue;
		if (WIFSTOPPED(status) && shepherd->outcome >= 0) {
			kill(pid, SIGCONT); /* Its client cannot give up on it before it has started. */
		} else if (WIFSTOPPED(status)) {
			place_resume(shepherd->place, pid, pid, WSTOPSIG(status));
		} else {
			shepherd->program_has_ended = true;
			shepherd->status = status;
		}
	}
	return MORE_TO_REAP;
}

static void report_end(struct shepherd *shepherd, bool is_last)
{
	/* The program is gone, so this read does not block. */
	if (shepherd->outcome >= 0)
		take_outcome(shepherd);
	struct rusage usage = { 0 };
	getrusage(RUSAGE_CHILDREN, &usage);
	struct note note = {
		.type = NOTE_ENDED,
		.value = shepherd->status,
		.is_last = is_last,
		.cpu_time = clock_cpu_time_ns(&usage),
		.max_rss = (uint64_t)usage.ru_maxrss * 1024,
	};
	note_send(shepherd->channel, &note, -1);
	shepherd->has_reported = true;
}

static _Noreturn void watch(struct shepherd *shepherd)
{
	for (enum reaping reaping = SOME_LIVE; reaping != NONE_LEFT;) {
		struct pollfd events[] = {
			{ shepherd->channel, POLLIN },
			{ shepherd->outcome, POLLIN },
			{ shepherd->signals, POLLIN },
		};
		int pause_ms = shepherd->is_killing ? SWEEP_PAUSE_MS : -1;
		if (poll(events, COUNT(events), reaping == MORE_TO_REAP ? 0 : pause_ms) < 0 && errno != EINTR)
			_exit(1);
		if (events[0].revents)
			take_note(shepherd);
		if (events[1].revents)
			take_outcome(shepherd);
		if (shepherd->is_killing && sweep(&shepherd->sweeps, NULL, NULL) < 0)
			_exit(1);
		reaping = reap(shepherd);
		bool is_due = reaping == NONE_LEFT || (shepherd->program_has_ended && !shepherd->is_killing);
		if (is_due && !shepherd->has_reported)
			report_end(shepherd, reaping == NONE_LEFT);
	}
	_exit(0);
}

void shepherd_run(int channel, const struct rlimits_plan *rlimits, struct rlimit open_files)
{
	struct oci_arena arena = { 0 };
	struct shepherd shepherd = { channel };
	struct program_start start = { &arena, rlimits, open_files };
	struct note failure = { NOTE_FAILED };
	if (prepare(&shepherd, &failure.error) < 0 || start_program(&shepherd, &start, &failure.error) < 0) {
		note_send(channel, &failure, -1);
		_exit(0);
	}
	const int keep[] = { channel, shepherd.signals, shepherd.outcome };
	if (fd_close_others(0, keep, COUNT(keep)) < 0)
		_exit(1);
	slice_shorten();
	watch(&shepherd);
}
