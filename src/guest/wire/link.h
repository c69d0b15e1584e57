/*
 * One end of the byte stream. It hands each frame that comes to its owner, and queues those that go.
 *
 * Sending stops the loop, so that every source is asked anew before it waits. The owner runs the loop again.
 */
#pragma once

#include "guest/wall.h"
#include "guest/wire/buffer.h"
#include "guest/wire/frame.h"
#include "supervise/loop.h"

enum side { SIDE_MONITOR, SIDE_AGENT, SIDE_COUNT };

/* The ids of the agent are those above this. */
#define AGENTS_IDS (UINT64_C(1) << 63)

/* Set the first four members, and zero the rest. */
struct link {
	struct loop *loop;
	enum side side;
	int (*take)(void *context, const struct frame *frame, struct error *err);
	void *context;

	struct wall_stream stream;
	struct loop_source reader, writer;
	bool has_ended; /* the loop has failed because the other side has gone */
	bool is_blocked;
	uint64_t ids_taken[SIDE_COUNT];
	struct buffer outbox;
	size_t inbox_length;
	char inbox[2 * (sizeof(struct frame_header) + FRAME_LONGEST_PAYLOAD)];
};

/* The link takes the descriptors over, even if this fails. link_close has to follow. */
int link_open(struct link *link, struct wall_stream stream, struct error *err);
void link_close(struct link *link);

void link_send(struct link *link, enum frame_type type, uint64_t id, const void *payload, size_t length);

/* Sends any number of bytes, as frames of TEXT. */
void link_send_text(struct link *link, const void *bytes, size_t length);

/* Whether so much is queued that nothing should be added which can wait. */
bool link_is_busy(const struct link *link);

/* Takes the next ids of a side, and returns the first. Both ends do so in step. No id is 0. */
uint64_t link_take_ids(struct link *link, enum side side, size_t count);

/* A frame may cross the news that its lane is closed, so an id that has been taken stays valid. */
bool link_has_taken(const struct link *link, uint64_t id);
