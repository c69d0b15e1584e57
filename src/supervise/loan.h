/*
 * Passes a caller's input into a command's pipe, and takes from the caller only what the command has read.
 * The rest is still there for the next reader, as in `while read x; do cleat sandbox -- true; done`.
 *
 * A piece of the input is copied without being consumed. The command's pipe is made to hold a single piece,
 * so that poll tells when that has been read. Only then is it consumed. No function here blocks.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum loan_kind { LOAN_NONE, LOAN_PIPE, LOAN_SOCKET, LOAN_FILE };

struct loan {
	enum loan_kind kind;
	int from, to;
	int sink;    /* /dev/null, into which a pipe is consumed; or -1 */
	bool is_out; /* the next thing to wait for is room in the command's pipe, and not more input */
	size_t lent; /* the bytes that have been copied but not consumed */
};
#define LOAN_EMPTY ((struct loan){ .kind = LOAN_NONE })

/* to is an empty pipe that does not block. The kind is LOAN_NONE if reading from cannot be put off. */
struct loan loan_open(int from, int to);

/* Call it when what is_out names has come. Returns false at the end of the input. */
bool loan_advance(struct loan *loan);

/* Consumes as much of the last piece as the command has read. Call it before either descriptor is closed. */
void loan_close(struct loan *loan);
