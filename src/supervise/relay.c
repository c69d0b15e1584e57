#include "supervise/relay.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <termios.h>

#include "libocispec/list.h"
#include "supervise/alarm.h"
#include "sys/clock.h"
#include "sys/fd.h"

#define RETYPE_NS (100 * MILLISECOND_NS)
#define STALLED_NS SECOND_NS
#define REST_NS (MILLISECOND_NS / 50)

/* This is more than a terminal or a pipe can hold. It cuts off a leftover process that keeps writing. */
enum { MOST_DRAINED = 4 << 20 };

enum { BULK_OUTPUT = 2 << 20, BULK_PIPE_SIZE = 512 << 10 };

static bool is_holding(const struct relay_stream *stream)
{
	return stream->sent < stream->held;
}

static bool is_exhausted(const struct relay_stream *stream)
{
	return stream->from < 0 && !is_holding(stream);
}

static bool is_lent(const struct relay_stream *stream)
{
	return stream->loan.kind != LOAN_NONE;
}

static void let_go(struct relay_stream *stream)
{
	if (stream->to_let_go >= 0)
		fd_let_go(stream->to_let_go);
	stream->to_let_go = -1;
}

/* Closes our end of the command's pipe, which then breaks or ends as it would without us. */
static void close_pipe(struct relay_stream *stream)
{
	loan_close(&stream->loan);
	fd_drop(stream->pipe);
	stream->sent = stream->held;
	stream->lacks_room = false;
	stream->from = -1;
}

static void stream_read(struct relay_stream *stream)
{
	ssize_t length = read(stream->from, stream->bytes, LOAN_LARGEST_PIECE);
	stream->sent = 0;
	stream->held = length > 0 ? (size_t)length : 0;
	if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR))
		stream->from = -1;
}

static void stream_write(struct relay_stream *stream, short revents)
{
	ssize_t length = write(stream->to, stream->bytes + stream->sent, stream->held - stream->sent);
	if (length >= 0) {
		stream->sent += (size_t)length;
		return;
	}
	if ((errno == EAGAIN || errno == EINTR) && !(revents & POLLHUP))
		return;

	struct relay *relay = stream->relay;
	bool reader_is_gone = errno == EPIPE || errno == ECONNRESET;
	/* A caller's terminal that has hung up sends SIGHUP, which ends the command in its own way. */
	bool hung_up = errno == EIO && revents & POLLHUP;
	stream->sent = stream->held;
	if (!stream->pipe && (stream->is_input || !relay->is_strict || hung_up))
		return;
	if (!reader_is_gone)
		relay->failure = errno;
	if (stream->pipe)
		close_pipe(stream);
	else
		relay->terminal_is_broken = true;
}

/* The only way to tell a terminal's reader that the input has ended is to type the end-of-file key. */
static void type_end_of_file(struct relay_stream *input)
{
	struct termios modes;
	if (tcgetattr(input->to, &modes) < 0)
		return;
	input->bytes[0] = (char)modes.c_cc[VEOF];
	input->sent = 0;
	input->held = 1;
}

static void read_input(struct relay_stream *input)
{
	stream_read(input);
	if (input->from >= 0)
		return;
	if (input->pipe)
		close_pipe(input);
	else
		type_end_of_file(input);
}

static void read_output(struct relay_stream *output)
{
	struct relay *relay = output->relay;
	bool was_bulk = output->copied >= BULK_OUTPUT;
	stream_read(output);
	output->lacks_room = false;
	output->copied += output->held;
	/* Larger pipes mean fewer turns. They may be refused. */
	if (!was_bulk && output->copied >= BULK_OUTPUT && output->can_splice)
		output->is_enlarged = fd_enlarge_pipe(output->from, BULK_PIPE_SIZE) &&
				      fd_enlarge_pipe(output->to, BULK_PIPE_SIZE);
	if (!relay->allowance.set || !output->is_counted)
		return;
	if (output->held > relay->allowance.value) {
		output->held = (size_t)relay->allowance.value;
		output->from = -1;
		relay->cut = true;
	}
	relay->allowance.value -= output->held;
}

/* A stream first gets rid of all that it has read, and only then reads again. */
static bool needs_room(const struct relay_stream *stream)
{
	return is_lent(stream) ? stream->loan.is_out : is_holding(stream) || stream->lacks_room;
}

static int next_fd(const struct relay_stream *stream)
{
	return needs_room(stream) ? stream->to : stream->from;
}

/*
 * Waking us for each of its writes would slow a fast writer down more than all else that we do. So after
 * moving bulk data we look away for a moment, and let the large pipe fill. A short message may be one that
 * waits for an answer, and a pipe that was full leaves no time.
 */
static void rest_after(struct relay_stream *stream, size_t moved)
{
	if (moved >= PIPE_BUF && moved < BULK_PIPE_SIZE)
		stream->rest_ends = clock_now_ns() + REST_NS;
}

static void await_stream(struct relay_stream *stream, struct loop_wait *wait)
{
	uint64_t rest_ends = stream->rest_ends;
	stream->rest_ends = 0;
	if (rest_ends) {
		wait->deadline = rest_ends;
		return;
	}
	if (is_lent(stream) && stream->from >= 0) {
		loan_await(&stream->loan, wait);
		return;
	}
	wait->fd = next_fd(stream);
	wait->events = needs_room(stream) ? POLLOUT : POLLIN;
}

/*
 * Moves output from pipe to pipe without copying it. Each write then takes a whole page of the caller's pipe,
 * so this is only for a stream that has shown that its reader keeps up. Whatever else than data it finds,
 * such as the end or the limit, is left to the usual steps.
 */
static bool splice_output(struct relay_stream *output)
{
	struct relay *relay = output->relay;
	bool is_bounded = relay->allowance.set && output->is_counted;
	bool had_no_room = output->lacks_room;
	output->lacks_room = false;
	if (!output->can_splice || output->copied < BULK_OUTPUT || is_holding(output) || relay->draining)
		return false;
	size_t most = is_bounded ? (size_t)MIN(relay->allowance.value, BULK_PIPE_SIZE) : BULK_PIPE_SIZE;
	ssize_t length = splice(output->from, NULL, output->to, NULL, most, SPLICE_F_NONBLOCK);
	/* EAGAIN does not say which side was not ready, so it is the one that we have not just waited for. */
	output->lacks_room = length < 0 && errno == EAGAIN && !had_no_room;
	if (length <= 0)
		return length < 0 && errno == EAGAIN;
	if (is_bounded)
		relay->allowance.value -= (size_t)length;
	if (output->is_enlarged)
		rest_after(output, (size_t)length);
	return true;
}

/* This needs no alarm, but not every kernel and file allows it. Errors are left for stream_write to find. */
static bool write_at_once(struct relay_stream *stream)
{
	if (!is_holding(stream) || stream->to != stream->may_block)
		return false;
	struct iovec rest = { stream->bytes + stream->sent, stream->held - stream->sent };
	ssize_t length = pwritev2(stream->to, &rest, 1, -1, RWF_NOWAIT);
	if (length > 0)
		stream->sent += (size_t)length;
	return length > 0;
}

static int move_bytes(void *context, short revents, struct error *err)
{
	(void)err;
	struct relay_stream *stream = context;
	if (is_exhausted(stream))
		return 0; /* Its reader was found gone earlier in this turn. */
	if (is_lent(stream)) {
		if (revents & POLLERR || !loan_advance(&stream->loan))
			close_pipe(stream);
		rest_after(stream, stream->loan.conveyed);
		return 0;
	}

	stream->relay->last_active = clock_now_ns();
	if (splice_output(stream) || write_at_once(stream))
		return 0;

	/*
	 * Other processes share the caller's streams. They may take the data or the room that poll has
	 * reported, and O_NONBLOCK would affect them too. So an alarm cuts a blocked call short instead.
	 */
	struct itimerval before;
	bool may_block = next_fd(stream) == stream->may_block;
	if (may_block)
		alarm_begin(&before);
	if (is_holding(stream))
		stream_write(stream, revents);
	else if (stream->is_input)
		read_input(stream);
	else
		read_output(stream);
	if (may_block)
		alarm_end(&before);
	return 0;
}

/* Even with nothing to write, we have to notice that the reader has gone, so that the writer can. */
static int await_reader_gone(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	const struct relay_stream *stream = context;
	if (stream->from >= 0 && !needs_room(stream))
		wait->fd = stream->to; /* poll reports an error or a hang-up without being asked */
	return 0;
}

static int take_reader_gone(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	close_pipe(context);
	return 0;
}

static int prepare_input(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	struct relay_stream *input = context;
	struct relay *relay = input->relay;
	if (relay->draining)
		return 0;
	if (input->loan.next_look && clock_now_ns() >= input->loan.next_look && !loan_advance(&input->loan))
		close_pipe(input);
	if (is_exhausted(input))
		let_go(input);

	/*
	 * The end-of-file key is typed again whenever the terminal falls silent. The last one may only have
	 * finished a line, or been lost when a line editor changed the terminal's modes.
	 */
	if (!input->pipe && is_exhausted(input) && relay->streams[STREAM_OUTPUT].from >= 0) {
		uint64_t now = clock_now_ns();
		if (now >= relay->last_active + RETYPE_NS) {
			type_end_of_file(input);
			relay->last_active = now;
		}
		wait->deadline = relay->last_active + RETYPE_NS;
	}
	await_stream(input, wait);
	return 0;
}

static bool all_output_is_exhausted(const struct relay *relay)
{
	for_each(side, relay->sides)
		if (!(*side)->is_input && !is_exhausted(&(*side)->stream))
			return false;
	return is_exhausted(&relay->streams[STREAM_OUTPUT]) && is_exhausted(&relay->streams[STREAM_ERRORS]);
}

/* All that the command wrote is in the pipe or terminal by now, so a read that finds nothing is the end. */
static void drain_output(struct relay_stream *output, struct loop_wait *wait)
{
	struct relay *relay = output->relay;
	if (!is_holding(output) && output->from >= 0) {
		read_output(output);
		relay->drained += output->held;
		if (!output->held || relay->drained > MOST_DRAINED)
			output->from = -1;
	}
	if (all_output_is_exhausted(relay))
		relay_finish(relay);
	if (!relay->impatient)
		return;
	wait->deadline = relay->last_active + STALLED_NS;
	if (clock_now_ns() >= wait->deadline)
		relay_finish(relay);
}

static int prepare_output(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	struct relay_stream *output = context;
	if (output->relay->finished)
		return 0;
	if (output->relay->draining)
		drain_output(output, wait);
	else if (is_exhausted(output))
		let_go(output);
	await_stream(output, wait);
	return 0;
}

/* The buffer is not from an arena, as zeroing it would cost page faults where little is relayed. */
static void stream_begin(struct relay *relay, struct relay_stream *stream, bool is_input, int callers,
			 int commands, int *pipe)
{
	struct stat st;
	bool is_used = commands >= 0 && fstat(callers, &st) == 0;
	bool has_other_end = is_used && (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode));
	stream->bytes = commands >= 0 ? malloc(LOAN_LARGEST_PIECE) : NULL;
	if (commands >= 0 && !stream->bytes)
		oci_out_of_memory();
	stream->relay = relay;
	stream->is_input = is_input;
	stream->is_counted = true;
	stream->loan = is_input && pipe && is_used ? loan_open(callers, commands, stream->bytes) : LOAN_EMPTY;
	stream->source =
		(struct loop_source){ stream->is_input ? prepare_input : prepare_output, move_bytes, stream };
	stream->reader_source = (struct loop_source){ await_reader_gone, take_reader_gone, stream };
	stream->from = is_input && commands >= 0 ? callers : commands;
	stream->to = is_input ? commands : callers;
	stream->may_block = is_used && !S_ISREG(st.st_mode) ? callers : -1;
	stream->to_let_go = has_other_end && relay->is_strict ? callers : -1;
	stream->pipe = pipe;
	stream->sent = stream->held = 0;
	stream->can_splice = !is_input && pipe && is_used && S_ISFIFO(st.st_mode);
	stream->is_enlarged = stream->lacks_room = false;
	stream->copied = stream->rest_ends = 0;
	loop_add(relay->loop, &stream->source);
	if (pipe && (has_other_end || stream->is_input))
		loop_add(relay->loop, &stream->reader_source);
}

/* Standard error is kept, and so is a descriptor that serves as two streams. */
static void keep_needed_streams(struct relay *relay, const int *callers)
{
	relay->streams[STREAM_ERRORS].to_let_go = -1;
	for (size_t i = 0; i < STREAM_COUNT; i++)
		for (size_t other = 0; other < STREAM_COUNT; other++)
			if (other != i && callers[other] == callers[i])
				relay->streams[i].to_let_go = -1;
}

void relay_begin(struct relay *relay, struct loop *loop, const struct streams *callers, int terminal,
		 struct pipes *pipes, const struct supervision_plan *plan)
{
	relay->loop = loop;
	relay->allowance = plan->output_limit;
	relay->is_strict = plan->relay_streams;
	relay->cut = relay->terminal_is_broken = false;
	relay->draining = relay->impatient = relay->finished = false;
	relay->failure = 0;
	relay->last_active = clock_now_ns();
	relay->drained = 0;
	relay->sides = (struct relay_sides){ 0 };

	for (size_t i = 0; i < STREAM_COUNT; i++) {
		int *pipe = terminal >= 0 && i != STREAM_ERRORS ? NULL : &pipes->fds[i];
		stream_begin(relay, &relay->streams[i], i == STREAM_INPUT, callers->fds[i],
			     pipe ? *pipe : terminal, pipe);
	}
	keep_needed_streams(relay, callers->fds);
}

void relay_add_sides(struct relay *relay, struct relay_sides sides)
{
	relay->sides = sides;
	for_each(entry, sides) {
		struct relay_side *side = *entry;
		stream_begin(relay, &side->stream, side->is_input, side->callers, side->pipe, &side->pipe);
		side->stream.is_counted = false;
	}
}

void relay_drain(struct relay *relay, bool impatient)
{
	relay->draining = true;
	relay->impatient = impatient;
	relay->last_active = clock_now_ns();
}

void relay_finish(struct relay *relay)
{
	relay->finished = true;
	loop_stop(relay->loop);
}

static void stream_close(struct relay_stream *stream, struct loop *loop)
{
	loan_close(&stream->loan);
	loop_remove(loop, &stream->source);
	loop_remove(loop, &stream->reader_source);
	free(stream->bytes);
	stream->bytes = NULL;
}

void relay_close(struct relay *relay, struct loop *loop)
{
	for (size_t i = 0; i < STREAM_COUNT; i++)
		stream_close(&relay->streams[i], loop);
	for_each(side, relay->sides)
		stream_close(&(*side)->stream, loop);
}
