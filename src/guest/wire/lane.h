/*
 * A lane carries bytes one way, from a descriptor on one side, its source, to one on the other, its sink.
 *
 *   source          sink
 *   DATA        ->          never more than LANE_WINDOW beyond what has been credited
 *               <-  CREDIT  for bytes that the sink is rid of
 *   MARK        ->          all that the program wrote before its end has been sent
 *   END         ->          the source has no more
 *               <-  CLOSE   the sink is done, or its reader has gone
 *
 * So a sink can always take what comes, and a stalled lane holds up no other.
 *
 * A command is to take from its caller only what it reads (supervise/loan.h). So the first LANE_LENT bytes of
 * a pipe that leads into the guest are lent: the source only peeks at a piece, the sink credits what the
 * command has read of it, and the source then consumes that much. Later bytes are read ahead, which is much
 * faster.
 */
#pragma once

#include "guest/wire/link.h"

enum { LANE_WINDOW = 128 << 10, LANE_LENT = 64 << 10 };

struct lanes {
	struct link *link;
	struct lane *first;
};

/* A zeroed lane is one that is not in use. It counts as closed and flushed. */
struct lane {
	struct lanes *all;
	struct lane *next;
	struct loop_source source;
	uint64_t id;
	int fd; /* -1 once it is closed */
	bool is_sink, is_socket;

	/* These count from the lane's first byte. */
	uint64_t passed; /* have been sent, or received */
	uint64_t credited;
	uint64_t lent;
	uint64_t mark;

	bool has_mark;  /* a source has yet to send it, or a sink has received it */
	bool has_ended; /* END has been sent, or received */
	bool is_done;   /* CLOSE has been received, or sent */
	bool is_broken; /* a sink's reader has gone */
	int failure;    /* the errno with which a write has broken it, or 0 */
	enum frame_end end;

	struct buffer held;     /* what a sink has yet to write */
	uint64_t last_progress; /* when it last wrote, or began to hold, by clock_now_ns */
	uint64_t next_look;     /* when it is to see how much of a loan has been read */

	/* The owner may set these once the lane is open. */
	bool passes_reset;                     /* a sink's socket is to be reset if the source's was */
	void (*before_sending)(void *context); /* called by a source that has read something */
	ssize_t (*write)(void *context, const char *bytes, size_t length); /* a sink's, in place of write */
	void *context;
};

/*
 * The lane takes fd over, and must not move until lane_remove. Unless fd is a socket or a file it must not
 * block. With an fd of -1, the lane ends at once as one that has been reset.
 */
void lane_open_source(struct lanes *all, struct lane *lane, uint64_t id, int fd, bool is_lent);
void lane_open_sink(struct lanes *all, struct lane *lane, uint64_t id, int fd, bool is_lent);

/* Takes a frame of one of the types above. */
int lanes_take(struct lanes *all, const struct frame *frame, struct error *err);

/* Closes the descriptor, drops what is held, and tells the other side. */
void lane_close(struct lane *lane);

/* Closes the descriptor without a word, and forgets the lane. */
void lane_remove(struct lane *lane);

bool lane_is_open(const struct lane *lane);

/* Has a source send what its descriptor holds now, and then the mark. */
void lane_flush(struct lane *lane);

/* Whether a source has done so, or a sink has written all that came before the mark. */
bool lane_is_flushed(const struct lane *lane);
