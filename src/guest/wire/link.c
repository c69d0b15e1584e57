#include "guest/wire/link.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "sys/fd.h"

enum { BUSY_BYTES = 128 << 10, OVERFULL_BYTES = 1 << 20 };

static int take_end(struct link *link, struct error *err)
{
	link->has_ended = true;
	return fail(err, ERROR_PROCESS_DIED, "the stream between the monitor and the agent has ended");
}

/*
 * A guest could make the monitor queue answers without end, so the monitor stops reading until they are
 * taken. The agent always reads, and so the two cannot wait for each other.
 */
static int await_frames(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	const struct link *link = context;
	if (link->side == SIDE_AGENT || link->outbox.length < OVERFULL_BYTES)
		*wait = (struct loop_wait){ link->stream.in, POLLIN, LOOP_NEVER };
	return 0;
}

static int hand_over_frames(struct link *link, struct error *err)
{
	size_t used = 0;
	struct frame frame;
	for (ssize_t size; (size = frame_parse(link->inbox + used, link->inbox_length - used, &frame));) {
		if (size < 0)
			return frame_refuse(err, "a frame has a wrong type or length");
		if (link->take(link->context, &frame, err) < 0)
			return -1;
		used += (size_t)size;
	}
	link->inbox_length -= used;
	if (used)
		memmove(link->inbox, link->inbox + used, link->inbox_length);
	return 0;
}

static int read_frames(void *context, short revents, struct error *err)
{
	(void)revents;
	struct link *link = context;
	ssize_t length = read(link->stream.in, link->inbox + link->inbox_length,
			      sizeof(link->inbox) - link->inbox_length);
	if (length < 0 && errno == EAGAIN)
		return 0;
	if (length <= 0)
		return take_end(link, err);
	link->inbox_length += (size_t)length;
	return hand_over_frames(link, err);
}

static int write_frames(void *context, struct loop_wait *wait, struct error *err)
{
	struct link *link = context;
	while (link->outbox.length && !link->is_blocked) {
		ssize_t length = write(link->stream.out, buffer_front(&link->outbox), link->outbox.length);
		if (length < 0 && errno != EAGAIN)
			return take_end(link, err);
		/* Sources that have had their turn may be waiting for this room. */
		if (length > 0 && link_is_busy(link))
			loop_stop(link->loop);
		if (length > 0)
			buffer_drop(&link->outbox, (size_t)length);
		link->is_blocked = length <= 0;
	}
	if (link->is_blocked)
		*wait = (struct loop_wait){ link->stream.out, POLLOUT, LOOP_NEVER };
	return 0;
}

static int take_room(void *context, short revents, struct error *err)
{
	struct link *link = context;
	link->is_blocked = false;
	return revents & POLLOUT ? 0 : take_end(link, err);
}

int link_open(struct link *link, struct wall_stream stream, struct error *err)
{
	link->stream = stream;
	link->reader = (struct loop_source){ await_frames, read_frames, link };
	link->writer = (struct loop_source){ write_frames, take_room, link };
	loop_add(link->loop, &link->reader);
	loop_add(link->loop, &link->writer);
	if (fcntl(stream.in, F_SETFL, O_NONBLOCK) < 0 || fcntl(stream.out, F_SETFL, O_NONBLOCK) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot set up the guest's stream");
	return 0;
}

void link_close(struct link *link)
{
	loop_remove(link->loop, &link->reader);
	loop_remove(link->loop, &link->writer);
	fd_drop(&link->stream.in);
	fd_drop(&link->stream.out);
	buffer_clear(&link->outbox);
}

void link_send(struct link *link, enum frame_type type, uint64_t id, const void *payload, size_t length)
{
	struct frame_header header = { type, (uint32_t)length, id };
	buffer_add(&link->outbox, &header, sizeof(header));
	buffer_add(&link->outbox, payload, length);
	loop_stop(link->loop);
}

void link_send_text(struct link *link, const void *bytes, size_t length)
{
	for (size_t sent = 0; sent < length; sent += FRAME_LONGEST_PAYLOAD)
		link_send(link, FRAME_TEXT, 0, (const char *)bytes + sent,
			  MIN(length - sent, FRAME_LONGEST_PAYLOAD));
}

bool link_is_busy(const struct link *link)
{
	return link->outbox.length >= BUSY_BYTES;
}

uint64_t link_take_ids(struct link *link, enum side side, size_t count)
{
	uint64_t first = link->ids_taken[side] + 1;
	link->ids_taken[side] += count;
	return side == SIDE_AGENT ? AGENTS_IDS + first : first;
}

bool link_has_taken(const struct link *link, uint64_t id)
{
	uint64_t number = id % AGENTS_IDS;
	return number && number <= link->ids_taken[id < AGENTS_IDS ? SIDE_MONITOR : SIDE_AGENT];
}
