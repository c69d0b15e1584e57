#include "guest/wire/lane.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "sys/clock.h"
#include "sys/fd.h"

#define LONGEST_PAUSE_NS (250 * MILLISECOND_NS)

/* A terminal tells only of a part of what it holds, which is less than this. */
enum { MOST_IN_TERMINAL = 128 << 10 };

static void send_number(const struct lane *lane, enum frame_type type, uint64_t number)
{
	link_send(lane->all->link, type, lane->id, &(uint32_t){ (uint32_t)number }, sizeof(uint32_t));
}

static bool is_lending(const struct lane *lane)
{
	return lane->credited < lane->lent;
}

static void end_source(struct lane *lane, enum frame_end end)
{
	fd_drop(&lane->fd);
	lane->has_ended = true;
	lane->end = end;
	send_number(lane, FRAME_END, end);
}

/* A socket that only has no more input may still take output, and its twin is to be left the same. */
static enum frame_end find_end(const struct lane *lane, ssize_t result)
{
	if (!lane->is_socket)
		return END_CLOSED;
	if (result < 0)
		return END_RESET;
	return fd_wait(lane->fd, 0, 0) > 0 ? END_CLOSED : END_SHUT_DOWN;
}

static size_t room_of_source(const struct lane *lane)
{
	size_t in_flight = (size_t)(lane->passed - lane->credited);
	if (link_is_busy(lane->all->link))
		return 0;
	if (is_lending(lane))
		return in_flight ? 0 : (size_t)(lane->lent - lane->passed);
	return LANE_WINDOW - in_flight;
}

static ssize_t peek(int fd, char *bytes, size_t size)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return -1;
	scoped_fd reader = ends[0];
	scoped_fd writer = ends[1];
	ssize_t length = tee(fd, writer, size, SPLICE_F_NONBLOCK);
	return length > 0 ? read(reader, bytes, (size_t)length) : length;
}

static ssize_t read_source(const struct lane *lane, char *bytes, size_t size)
{
	if (is_lending(lane))
		return peek(lane->fd, bytes, size);
	return lane->is_socket ? recv(lane->fd, bytes, size, MSG_DONTWAIT) : read(lane->fd, bytes, size);
}

/* Returns false if there was nothing to read. */
static bool pump(struct lane *lane)
{
	char bytes[FRAME_LONGEST_PAYLOAD];
	size_t room = room_of_source(lane);
	ssize_t length = read_source(lane, bytes, MIN(sizeof(bytes), room));
	if (length < 0 && errno == EAGAIN)
		return false;
	if (length <= 0) {
		end_source(lane, find_end(lane, length));
		return true;
	}
	if (lane->before_sending)
		lane->before_sending(lane->context);
	link_send(lane->all->link, FRAME_DATA, lane->id, bytes, (size_t)length);
	lane->passed += (size_t)length;
	return true;
}

static int prepare_source(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	struct lane *lane = context;
	if (lane->fd >= 0 && lane->has_mark &&
	    (lane->passed >= lane->mark || (room_of_source(lane) && !pump(lane)))) {
		lane->has_mark = false;
		link_send(lane->all->link, FRAME_MARK, lane->id, NULL, 0);
	}
	if (room_of_source(lane))
		*wait = (struct loop_wait){ lane->fd, POLLIN, LOOP_NEVER };
	return 0;
}

static int take_input(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	struct lane *lane = context;
	if (lane->fd >= 0 && room_of_source(lane))
		pump(lane);
	return 0;
}

static int take_credit(struct lane *lane, uint32_t count, struct error *err)
{
	char consumed[LANE_LENT];
	if (!count || count > lane->passed - lane->credited)
		return frame_refuse(err, "it gives credit for bytes that it has not got");
	if (lane->fd >= 0 && is_lending(lane) && read(lane->fd, consumed, MIN(count, sizeof(consumed))) < 0)
		end_source(lane, END_CLOSED);
	lane->credited += count;
	return 0;
}

static int take_for_source(struct lane *lane, const struct frame *frame, struct error *err)
{
	if (lane->is_done || (frame->type != FRAME_CREDIT && frame->type != FRAME_CLOSE))
		return frame_refuse(err, "a frame does not suit its lane");
	if (frame->type == FRAME_CREDIT)
		return take_credit(lane, frame->number, err);
	lane->is_done = true;
	fd_drop(&lane->fd);
	return 0;
}

static uint64_t written_by(const struct lane *lane)
{
	return lane->passed - lane->held.length;
}

/* Outside a loan, credit is given in large amounts, which spares frames. */
static void give_credit(struct lane *lane)
{
	size_t due = (size_t)(written_by(lane) - lane->credited);
	size_t unread = due && is_lending(lane) ? fd_unread_bytes(lane->fd) : 0;
	if (is_lending(lane))
		due -= MIN(due, unread);
	else if (due < LANE_WINDOW / 4)
		due = 0;
	if (due)
		send_number(lane, FRAME_CREDIT, due);
	lane->credited += due;
}

static void close_sink(struct lane *lane)
{
	if (lane->fd >= 0 && is_lending(lane))
		give_credit(lane);
	fd_drop(&lane->fd);
	buffer_clear(&lane->held);
	lane->is_done = true;
	link_send(lane->all->link, FRAME_CLOSE, lane->id, NULL, 0);
}

static void pass_end_on(struct lane *lane)
{
	if (lane->is_socket && lane->end == END_SHUT_DOWN)
		shutdown(lane->fd, SHUT_WR);
	if (lane->passes_reset && lane->end == END_RESET)
		setsockopt(lane->fd, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = 1 },
			   sizeof(struct linger));
	close_sink(lane);
}

static ssize_t put(const struct lane *lane, const char *bytes, size_t length)
{
	if (lane->write)
		return lane->write(lane->context, bytes, length);
	return lane->is_socket ? send(lane->fd, bytes, length, MSG_DONTWAIT | MSG_NOSIGNAL)
			       : write(lane->fd, bytes, length);
}

/* Returns how many of the bytes need no longer be held. */
static size_t write_sink(struct lane *lane, const char *bytes, size_t length)
{
	ssize_t written = put(lane, bytes, length);
	if (written < 0 && errno != EAGAIN) {
		lane->is_broken = true;
		lane->failure = errno;
	}
	if (written > 0 || !lane->held.length)
		lane->last_progress = clock_now_ns();
	return written > 0 ? (size_t)written : 0;
}

/* Nothing tells that a pipe has been read from, so the sink looks, and the more seldom the longer it waits.
 */
static void look_at_loan(struct lane *lane, struct loop_wait *wait)
{
	uint64_t now = clock_now_ns();
	if (now >= lane->next_look) {
		give_credit(lane);
		lane->next_look = now + MIN((now - lane->last_progress) / 8 + 1, LONGEST_PAUSE_NS);
	}
	wait->deadline = lane->next_look;
}

static int prepare_sink(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	struct lane *lane = context;
	if (lane->fd >= 0 && lane->is_broken)
		close_sink(lane);
	if (lane->fd >= 0 && lane->has_ended && !lane->held.length)
		pass_end_on(lane);
	if (lane->fd < 0)
		return 0;
	if (!is_lending(lane))
		give_credit(lane);
	else if (lane->credited < written_by(lane))
		look_at_loan(lane, wait);
	/* Asked for nothing, poll still tells that the reader has gone. */
	wait->fd = lane->fd;
	wait->events = lane->held.length ? POLLOUT : 0;
	return 0;
}

static int take_room(void *context, short revents, struct error *err)
{
	(void)err;
	struct lane *lane = context;
	if (revents & (POLLERR | POLLHUP))
		lane->is_broken = true;
	else if (lane->held.length)
		buffer_drop(&lane->held, write_sink(lane, buffer_front(&lane->held), lane->held.length));
	return 0;
}

static int take_data(struct lane *lane, const struct frame *frame, struct error *err)
{
	if (lane->passed - lane->credited + frame->length > LANE_WINDOW)
		return frame_refuse(err, "it sends more than it has credit for");
	if (lane->fd >= 0) {
		size_t written = lane->held.length ? 0 : write_sink(lane, frame->bytes, frame->length);
		buffer_add(&lane->held, frame->bytes + written, frame->length - written);
	}
	lane->passed += frame->length;
	lane->next_look = 0;
	return 0;
}

static int take_for_sink(struct lane *lane, const struct frame *frame, struct error *err)
{
	if (!lane->has_ended && frame->type == FRAME_DATA)
		return take_data(lane, frame, err);
	if (!lane->has_ended && frame->type == FRAME_MARK && !lane->has_mark) {
		lane->has_mark = true;
		lane->mark = lane->passed;
	} else if (!lane->has_ended && frame->type == FRAME_END && frame->number < END_COUNT) {
		lane->has_ended = true;
		lane->end = (enum frame_end)frame->number;
	} else {
		return frame_refuse(err, "a frame does not suit its lane");
	}
	return 0;
}

int lanes_take(struct lanes *all, const struct frame *frame, struct error *err)
{
	for (struct lane *lane = all->first; lane; lane = lane->next)
		if (lane->id == frame->id)
			return lane->is_sink ? take_for_sink(lane, frame, err)
					     : take_for_source(lane, frame, err);
	return link_has_taken(all->link, frame->id) ? 0 : frame_refuse(err, "a frame is for no lane");
}

static void open_lane(struct lanes *all, struct lane *lane, uint64_t id, int fd, bool is_lent)
{
	struct stat st;
	*lane = (struct lane){ all, all->first, .id = id, .fd = fd, .lent = is_lent ? LANE_LENT : 0 };
	lane->is_socket = fstat(fd, &st) == 0 && S_ISSOCK(st.st_mode);
	all->first = lane;
	loop_add(all->link->loop, &lane->source);
}

void lane_open_source(struct lanes *all, struct lane *lane, uint64_t id, int fd, bool is_lent)
{
	open_lane(all, lane, id, fd, is_lent);
	lane->source = (struct loop_source){ prepare_source, take_input, lane };
	if (fd < 0)
		end_source(lane, END_RESET);
}

void lane_open_sink(struct lanes *all, struct lane *lane, uint64_t id, int fd, bool is_lent)
{
	open_lane(all, lane, id, fd, is_lent);
	lane->source = (struct loop_source){ prepare_sink, take_room, lane };
	lane->is_sink = true;
	if (fd < 0)
		close_sink(lane);
}

void lane_close(struct lane *lane)
{
	if (lane_is_open(lane) && lane->is_sink)
		close_sink(lane);
	else if (lane_is_open(lane))
		end_source(lane, END_CLOSED);
}

void lane_remove(struct lane *lane)
{
	if (!lane->all)
		return;
	struct lane **place = &lane->all->first;
	while (*place != lane)
		place = &(*place)->next;
	*place = lane->next;
	loop_remove(lane->all->link->loop, &lane->source);
	fd_drop(&lane->fd);
	buffer_clear(&lane->held);
	*lane = (struct lane){ 0 };
}

bool lane_is_open(const struct lane *lane)
{
	return lane->all && lane->fd >= 0;
}

void lane_flush(struct lane *lane)
{
	if (!lane_is_open(lane))
		return;
	lane->has_mark = true;
	lane->mark = lane->passed + (isatty(lane->fd) ? MOST_IN_TERMINAL : fd_unread_bytes(lane->fd));
}

bool lane_is_flushed(const struct lane *lane)
{
	if (!lane_is_open(lane))
		return true;
	return lane->is_sink ? lane->has_mark && written_by(lane) >= lane->mark : !lane->has_mark;
}
