#include "supervise/relay.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <termios.h>

#include "sys/fd.h"

void relay_resize(int terminal)
{
	struct winsize size = { 0 };
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && !size.ws_row; fd++)
		ioctl(fd, TIOCGWINSZ, &size);
	if (size.ws_row)
		ioctl(terminal, TIOCSWINSZ, &size);
}

int relay_prepare(int terminal, struct error *err)
{
	struct termios modes;
	struct winsize given;
	if (fcntl(terminal, F_SETFL, O_NONBLOCK) < 0 || ioctl(terminal, TIOCGWINSZ, &given) < 0 ||
	    tcgetattr(terminal, &modes) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "process.terminal", "cannot set up the terminal");
	if (!given.ws_row)
		relay_resize(terminal);

	/*
	 * Only a terminal that we have made raw needs the carriage returns. A file or a pipe is
	 * better without.
	 */
	if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		return 0;
	modes.c_oflag &= ~(tcflag_t)ONLCR;
	return tcsetattr(terminal, TCSANOW, &modes) < 0
		       ? fail_errno_at(err, ERROR_SYSTEM, "process.terminal", "cannot set its modes")
		       : 0;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Input that leads where the output goes would be a way round the limit. A terminal has several names. */
static int shield_input(struct watch_target *target, const struct stat outputs[static 2], struct error *err)
{
	struct stat st;
	if (fstat(STDIN_FILENO, &st) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot examine the standard streams");
	if (!is_same_file(&st, &outputs[0]) && !is_same_file(&st, &outputs[1]) && !isatty(STDIN_FILENO))
		return 0;

	int pair[2];
	if (pipe2(pair, O_CLOEXEC) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot make a pipe for the input");
	scoped_fd end = pair[0];
	target->input = pair[1];
	target->callers_input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	if (target->callers_input < 0 || fcntl(pair[1], F_SETFL, O_NONBLOCK) < 0 ||
	    dup2(end, STDIN_FILENO) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot set up a pipe for the input");
	return 0;
}

int relay_make_pipes(struct watch_target *target, int ends[static 2], struct error *err)
{
	const struct supervision_plan *plan = &target->plan;
	struct stat ours[2];
	if (!plan->output_limit.set && !plan->relay_files)
		return 0;
	if (fstat(STDOUT_FILENO, &ours[0]) < 0 || fstat(STDERR_FILENO, &ours[1]) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot examine the standard streams");
	if (plan->output_limit.set && shield_input(target, ours, err) < 0)
		return -1;

	for (size_t i = 0; i < 2; i++) {
		if (!plan->output_limit.set && !S_ISREG(ours[i].st_mode))
			continue;
		/* Two streams to one place share a pipe, which keeps their order. */
		if (i && is_same_file(&ours[0], &ours[1])) {
			ends[1] = fcntl(ends[0], F_DUPFD_CLOEXEC, 0);
			return ends[1] < 0
				       ? fail_errno(err, ERROR_SYSTEM, "cannot share a pipe for the output")
				       : 0;
		}
		int pair[2];
		if (pipe2(pair, O_CLOEXEC) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot make a pipe for the output");
		target->outputs[i] = pair[0];
		ends[i] = pair[1];
		/* The mode lets the container's user open /dev/stdout. */
		if (fcntl(pair[0], F_SETFL, O_NONBLOCK) < 0 || fchmod(pair[1], 0622) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot set up a pipe for the output");
	}
	return 0;
}

static void stream_begin(struct relay_stream *stream, int from, int to, int callers, int *pipe)
{
	/* Member by member: zeroing the buffer would cost page faults where nothing is relayed. */
	struct stat st;
	stream->from = from;
	stream->to = to;
	stream->shared = from >= 0 && fstat(callers, &st) == 0 && !S_ISREG(st.st_mode) ? callers : -1;
	stream->pipe = pipe;
	stream->sent = stream->held = 0;
}

void relay_begin(struct relay *relay, int terminal, struct watch_target *target)
{
	struct relay_stream *streams = relay->streams;
	int *pipes = target->outputs;
	if (terminal >= 0) {
		stream_begin(&streams[RELAY_INPUT], STDIN_FILENO, terminal, STDIN_FILENO, NULL);
		stream_begin(&streams[RELAY_OUTPUT], terminal, STDOUT_FILENO, STDOUT_FILENO, NULL);
	} else {
		int input = target->callers_input;
		stream_begin(&streams[RELAY_INPUT], input, target->input, input, &target->input);
		stream_begin(&streams[RELAY_OUTPUT], pipes[0], STDOUT_FILENO, STDOUT_FILENO, &pipes[0]);
	}
	stream_begin(&streams[RELAY_ERRORS], pipes[1], STDERR_FILENO, STDERR_FILENO, &pipes[1]);
	relay->allowance = target->plan.output_limit;
	relay->cut = false;
	relay->failure = 0;
	relay->collected = 0;
}

static bool is_holding(const struct relay_stream *stream)
{
	return stream->sent < stream->held;
}

void relay_watch(const struct relay *relay, struct pollfd events[static RELAY_STREAMS])
{
	for (size_t i = 0; i < RELAY_STREAMS; i++) {
		const struct relay_stream *stream = &relay->streams[i];
		events[i] = is_holding(stream) ? (struct pollfd){ stream->to, POLLOUT }
					       : (struct pollfd){ stream->from, POLLIN };
	}
}

static void stream_read(struct relay_stream *stream)
{
	ssize_t length = read(stream->from, stream->bytes, sizeof(stream->bytes));
	stream->sent = 0;
	stream->held = length > 0 ? (size_t)length : 0;
	if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR))
		stream->from = -1;
}

/* A terminal has no end of file but its key. */
static void type_end(struct relay_stream *stream)
{
	struct termios modes;
	if (tcgetattr(stream->to, &modes) < 0)
		return;
	stream->bytes[0] = (char)modes.c_cc[VEOF];
	stream->sent = 0;
	stream->held = 1;
}

static void take_input(struct relay_stream *stream)
{
	stream_read(stream);
	if (stream->from < 0 && stream->pipe)
		fd_drop(stream->pipe);
	else if (stream->from < 0)
		type_end(stream);
}

static bool has_typed_end(const struct relay *relay)
{
	const struct relay_stream *input = &relay->streams[RELAY_INPUT];
	return !input->pipe && input->from < 0 && !is_holding(input) &&
	       relay->streams[RELAY_OUTPUT].from >= 0;
}

int relay_patience(const struct relay *relay, int wait_ms)
{
	enum { RETYPE_MS = 100 };
	return has_typed_end(relay) && (wait_ms < 0 || wait_ms > RETYPE_MS) ? RETYPE_MS : wait_ms;
}

/* The key may only have finished a line, or been lost when a line editor changed the terminal's modes. */
void relay_idle(struct relay *relay)
{
	if (has_typed_end(relay))
		type_end(&relay->streams[RELAY_INPUT]);
}

static void take_output(struct relay *relay, struct relay_stream *stream)
{
	stream_read(stream);
	if (!relay->allowance.set)
		return;
	if (stream->held > relay->allowance.value) {
		stream->held = (size_t)relay->allowance.value;
		stream->from = -1;
		relay->cut = true;
	}
	relay->allowance.value -= stream->held;
}

static void stream_write(struct relay *relay, struct relay_stream *stream, short events)
{
	ssize_t length = write(stream->to, stream->bytes + stream->sent, stream->held - stream->sent);
	if (length >= 0 || ((errno == EAGAIN || errno == EINTR) && !(events & POLLHUP))) {
		stream->sent += length > 0 ? (size_t)length : 0;
		return;
	}
	/* What a terminal's reader does not take is dropped. A pipe breaks, as it would without us. */
	stream->sent = stream->held;
	if (!stream->pipe)
		return;
	if (errno != EPIPE)
		relay->failure = errno;
	fd_drop(stream->pipe);
	stream->from = -1;
}

static void wake(int number)
{
	(void)number;
}

/*
 * Others share the caller's streams, so poll's word on them may be stale and O_NONBLOCK is not ours to set.
 * An alarm cuts a call short instead. It repeats, as it may ring before the call has begun.
 */
static void alarm_begin(struct itimerval *before)
{
	enum { PATIENCE_US = 5000 };
	sigset_t alarm;
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = wake }, NULL);
	sigprocmask(SIG_UNBLOCK, &alarm, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, PATIENCE_US }, { 0, PATIENCE_US } }, before);
}

static void alarm_end(const struct itimerval *before)
{
	sigset_t all;
	sigfillset(&all);
	setitimer(ITIMER_REAL, before, NULL);
	sigprocmask(SIG_BLOCK, &all, NULL);
}

void relay_step(struct relay *relay, const struct pollfd events[static RELAY_STREAMS])
{
	for (size_t i = 0; i < RELAY_STREAMS; i++) {
		struct relay_stream *stream = &relay->streams[i];
		if (!events[i].revents)
			continue;
		struct itimerval before;
		bool may_block = events[i].fd == stream->shared;
		if (may_block)
			alarm_begin(&before);
		if (is_holding(stream))
			stream_write(relay, stream, events[i].revents);
		else if (i == RELAY_INPUT)
			take_input(stream);
		else
			take_output(relay, stream);
		if (may_block)
			alarm_end(&before);
	}
}

bool relay_collect(struct relay *relay)
{
	/* More than a terminal or a pipe can hold, yet an end to what a process left behind keeps writing. */
	enum { MOST_LEFT = 4 << 20 };
	bool waiting = false;
	stream_begin(&relay->streams[RELAY_INPUT], -1, -1, -1, NULL);
	for (size_t i = RELAY_OUTPUT; i < RELAY_STREAMS; i++) {
		struct relay_stream *stream = &relay->streams[i];
		if (!is_holding(stream) && stream->from >= 0) {
			take_output(relay, stream);
			relay->collected += stream->held;
			if (!stream->held || relay->collected > MOST_LEFT)
				stream->from = -1;
		}
		waiting |= is_holding(stream);
	}
	return waiting;
}
