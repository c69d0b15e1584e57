#include "lifecycle/relay.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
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
		return fail_errno(err, "process.terminal: cannot set up the terminal");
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
		       ? fail_errno(err, "process.terminal: cannot set its modes")
		       : 0;
}

int relay_make_pipes(struct watch_target *target, int ends[static 2], struct error *err)
{
	const struct supervision_plan *plan = &target->plan;
	struct stat ours[2];
	if (!plan->output_limit.set && !plan->relay_files)
		return 0;
	if (fstat(STDOUT_FILENO, &ours[0]) < 0 || fstat(STDERR_FILENO, &ours[1]) < 0)
		return fail_errno(err, "cannot examine the standard streams");

	for (size_t i = 0; i < 2; i++) {
		if (!plan->output_limit.set && !S_ISREG(ours[i].st_mode))
			continue;
		/* Two streams to one place share a pipe, which keeps their order. */
		if (i && ours[0].st_dev == ours[1].st_dev && ours[0].st_ino == ours[1].st_ino) {
			ends[1] = fcntl(ends[0], F_DUPFD_CLOEXEC, 0);
			return ends[1] < 0 ? fail_errno(err, "cannot share a pipe for the output") : 0;
		}
		int pair[2];
		if (pipe2(pair, O_CLOEXEC) < 0)
			return fail_errno(err, "cannot make a pipe for the output");
		target->outputs[i] = pair[0];
		ends[i] = pair[1];
		/* The mode lets the container's user open /dev/stdout. */
		if (fcntl(pair[0], F_SETFL, O_NONBLOCK) < 0 || fchmod(pair[1], 0622) < 0)
			return fail_errno(err, "cannot set up a pipe for the output");
	}
	return 0;
}

static void stream_begin(struct relay_stream *stream, int from, int to, int *pipe)
{
	/* Member by member: zeroing the buffer would cost page faults where nothing is relayed. */
	stream->from = from;
	stream->to = to;
	stream->pipe = pipe;
	stream->sent = stream->held = 0;
	stream->sink = SINK_NEVER_BLOCKS;
	struct stat st;
	if (from >= 0 && to <= STDERR_FILENO && fstat(to, &st) == 0 && !S_ISREG(st.st_mode))
		stream->sink = isatty(to) ? SINK_TERMINAL : SINK_PIPE;
}

void relay_begin(struct relay *relay, int terminal, struct watch_target *target)
{
	int *pipes = target->outputs;
	stream_begin(&relay->streams[RELAY_INPUT], terminal < 0 ? -1 : STDIN_FILENO, terminal, NULL);
	stream_begin(&relay->streams[RELAY_OUTPUT], terminal < 0 ? pipes[0] : terminal, STDOUT_FILENO,
		     terminal < 0 ? &pipes[0] : NULL);
	stream_begin(&relay->streams[RELAY_ERRORS], pipes[1], STDERR_FILENO, &pipes[1]);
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
	if (length == 0 || (length < 0 && errno != EAGAIN))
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
	if (stream->from < 0)
		type_end(stream);
}

static bool has_typed_end(const struct relay *relay)
{
	const struct relay_stream *input = &relay->streams[RELAY_INPUT];
	return input->to >= 0 && input->from < 0 && !is_holding(input) &&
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

/* Others share our standard streams, and would be upset by a lasting O_NONBLOCK. */
static ssize_t write_what_fits(const struct relay_stream *stream)
{
	const char *bytes = stream->bytes + stream->sent;
	size_t length = stream->held - stream->sent;
	if (stream->sink != SINK_TERMINAL) /* a pipe that polls as writable has room for PIPE_BUF */
		return write(stream->to, bytes,
			     stream->sink == SINK_PIPE && length > PIPE_BUF ? PIPE_BUF : length);

	int flags = fcntl(stream->to, F_GETFL);
	if (flags < 0 || fcntl(stream->to, F_SETFL, flags | O_NONBLOCK) < 0)
		return -1;
	ssize_t written = write(stream->to, bytes, length);
	return fcntl(stream->to, F_SETFL, flags) < 0 ? -1 : written;
}

static void stream_write(struct relay *relay, struct relay_stream *stream, short events)
{
	ssize_t length = write_what_fits(stream);
	if (length >= 0 || (errno == EAGAIN && !(events & POLLHUP))) {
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

void relay_step(struct relay *relay, const struct pollfd events[static RELAY_STREAMS])
{
	for (size_t i = 0; i < RELAY_STREAMS; i++) {
		struct relay_stream *stream = &relay->streams[i];
		if (!events[i].revents)
			continue;
		if (is_holding(stream))
			stream_write(relay, stream, events[i].revents);
		else if (i == RELAY_INPUT)
			take_input(stream);
		else
			take_output(relay, stream);
	}
}

bool relay_collect(struct relay *relay)
{
	/* More than a terminal or a pipe can hold, yet an end to what a process left behind keeps writing. */
	enum { MOST_LEFT = 4 << 20 };
	bool waiting = false;
	stream_begin(&relay->streams[RELAY_INPUT], -1, -1, NULL);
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
