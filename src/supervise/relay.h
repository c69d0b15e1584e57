/*
 * Copying between a caller's streams and a command's terminal or pipes. Each stream is a source of the loop.
 * No step blocks for more than a moment, so a reader that stalls delays neither a signal nor a time limit.
 */
#pragma once

#include "container/launch/pipes.h"
#include "supervise/loan.h"
#include "supervise/loop.h"

struct relay_stream {
	struct relay *relay;
	struct loop_source source;
	struct loop_source reader_source; /* learns that nobody reads `to` any more */
	bool is_input;
	bool is_counted;  /* against the output limit */
	struct loan loan; /* moves the bytes in our place, unless its kind is LOAN_NONE */
	int from, to;     /* from is -1 once nothing more will be read */
	int may_block;    /* whichever of the two is the caller's, unless it is a regular file; or -1 */
	int to_let_go;    /* the caller's, if its other end should learn when the stream is over; or -1 */
	int *pipe;        /* where our end of the command's pipe is kept, to close it; null for a terminal */
	bool can_splice;  /* it is output, from a pipe to a pipe */
	bool is_enlarged; /* both of those pipes have been made large */
	bool lacks_room;  /* for the next splice */
	uint64_t copied;  /* the bytes of output that have gone through the buffer */
	uint64_t rest_ends; /* unless 0, the next turn of the loop waits only for this time */
	size_t sent, held;  /* bytes[sent] up to bytes[held] wait to be written */
	char *bytes;        /* room for LOAN_LARGEST_PIECE, from malloc; null if nothing is relayed */
};

/* A further pipe that is relayed beside the standard streams. The descriptors stay its maker's. */
struct relay_side {
	bool is_input;
	int callers, pipe; /* the caller's descriptor, and our end of the command's pipe */
	struct relay_stream stream;
};
struct relay_sides OCI_LIST(struct relay_side *);

struct relay {
	struct loop *loop;
	struct oci_u64 allowance; /* how much more output may pass, if there is a limit */
	bool cut;                 /* the command has written more than that */
	int failure;              /* the errno with which output was lost, or 0 */
	bool is_strict;           /* a terminal's output counts like a pipe's, and is not simply dropped */
	bool terminal_is_broken;  /* that output can no longer be passed on, which the command cannot tell */
	uint64_t last_active;     /* when a stream was last ready, by clock_now_ns */

	bool draining;  /* the command has ended, and only the output that it left is passed on */
	bool impatient; /* while draining, a reader that stalls is given up */
	size_t drained; /* the bytes read while draining */
	bool finished;  /* nothing more will be passed on */

	struct relay_stream streams[STREAM_COUNT];
	struct relay_sides sides;
};

/*
 * terminal is the master side of the command's terminal. If it is -1, those of the pipes that exist are
 * relayed. All signals must be blocked while the loop runs.
 *
 * With plan->relay_streams, /dev/null takes the place of the caller's input or output as soon as the command
 * has closed its own, so that the other end learns of that. Standard error stays, for cleat's own messages.
 */
void relay_begin(struct relay *relay, struct loop *loop, const struct streams *callers, int terminal,
		 struct pipes *pipes, const struct supervision_plan *plan);

/* Relays these too. Call it at most once, after relay_begin. */
void relay_add_sides(struct relay *relay, struct relay_sides sides);

/* Call it when the command has ended. The relay passes on what is left, and then calls relay_finish. */
void relay_drain(struct relay *relay, bool impatient);

/* Drops whatever has not been passed on, sets relay->finished and stops the loop. */
void relay_finish(struct relay *relay);

/* Takes the streams off the loop. */
void relay_close(struct relay *relay, struct loop *loop);
