/* The end of what a guest and its programs have printed. It is shown only to explain the guest's loss. */
#pragma once

#include "supervise/loop.h"

enum { LOG_TAIL_SIZE = 16 << 10 };

struct log_tail {
	int fd; /* -1 once it has ended */
	struct loop_source source;
	size_t length;
	char text[LOG_TAIL_SIZE + 1]; /* only printable ASCII and newlines */
};

/* Takes fd over, which may be -1, and keeps it drained. */
void log_tail_open(struct log_tail *tail, struct loop *loop, int fd);

/* Waits a moment for the last words of programs that are dying, and returns the text. */
const char *log_tail_finish(struct log_tail *tail);

void log_tail_close(struct log_tail *tail, struct loop *loop);
