/*
 * A loan (loan.h) for bulk input from a pipe. It too consumes only what the command has read, but it does not
 * wait for each piece: it keeps the command's pipe full, so that writer and reader work at the same time.
 *
 *   the caller's pipe   [ lent | new ]  ── tee ──▶ [ lent | new ] ── splice ──▶ the command's pipe
 *                                                      ▼
 *                                                  /dev/null
 *
 * tee always copies from the start of a pipe, so the part that is lent already is dropped on the way. No step
 * copies a byte, and none blocks.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct conveyor {
	bool is_open;
	int ends[2]; /* of the pipe in the middle */
	int writes;  /* an epoll set, which is readable after each write to the caller's pipe */
};

/* It enlarges both pipes. If that or anything else fails, it stays closed. */
void conveyor_open(struct conveyor *conveyor, int from, int to);

/* Passes on what follows the lent bytes, and returns how much. *is_full says whether there was more. */
size_t conveyor_advance(struct conveyor *conveyor, int from, int to, int sink, size_t lent, bool *is_full);

void conveyor_close(struct conveyor *conveyor);
