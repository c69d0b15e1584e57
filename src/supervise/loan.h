/*
 * Passes a caller's input into a command's pipe, and takes from the caller only what the command has read.
 * The rest is still there for the next reader, as in `while read x; do cleat sandbox -- true; done`.
 *
 * A piece of the input is copied without being consumed. The command's pipe is made just large enough for the
 * piece, so that poll tells when the command has read. Only then is it consumed. No function here blocks.
 *
 * A piece is one page at first, and grows while the command takes each in one go. Poll cannot tell when the
 * rest of a piece that is partly read has gone too. So that is found by looking again, and pieces shrink.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "supervise/conveyor.h"
#include "supervise/loop.h"

enum { LOAN_LARGEST_PIECE = 65536 };

enum loan_kind { LOAN_NONE, LOAN_PIPE, LOAN_SOCKET, LOAN_FILE };

struct loan {
	enum loan_kind kind;
	int from, to;
	int sink;    /* /dev/null, into which a pipe is consumed; or -1 */
	bool is_out; /* the next thing to wait for is room in the command's pipe, and not more input */
	size_t lent; /* the bytes that have been copied but not consumed */
	char *buffer;

	size_t piece_size;  /* the most that the command is thought to read in one go */
	size_t pipe_size;   /* what we last made of its pipe; or 0 if that is in doubt */
	unsigned probation; /* how many more pieces it has to take whole before they grow */
	uint64_t next_look; /* unless 0, wait for this time of clock_now_ns, whatever is_out says */
	uint64_t pause;     /* how long the last such wait was, in nanoseconds; or 0 */

	size_t run;               /* the bytes consumed since the conveyor last opened or closed */
	struct conveyor conveyor; /* takes over from the pieces after a long run */
	size_t conveyed;          /* the bytes that it passed on in its last step */
};
#define LOAN_EMPTY ((struct loan){ .kind = LOAN_NONE })

/*
 * to is an empty pipe that does not block, and buffer has room for LOAN_LARGEST_PIECE. The kind is LOAN_NONE
 * if the input cannot be read without consuming it.
 */
struct loan loan_open(int from, int to, char *buffer);

/* What to wait for before the next step. */
void loan_await(const struct loan *loan, struct loop_wait *wait);

/* Call it when that has come. Returns false at the end of the input. */
bool loan_advance(struct loan *loan);

/* Consumes as much of the last piece as the command has read. Call it before either descriptor is closed. */
void loan_close(struct loan *loan);
