#include "guest/monitor/log_tail.h"

#include <string.h>

#include "sys/clock.h"
#include "sys/fd.h"

enum { LAST_WORDS_MS = 200 };

static void read_piece(struct log_tail *tail)
{
	char bytes[LOG_TAIL_SIZE];
	ssize_t result = read(tail->fd, bytes, sizeof(bytes));
	if (result == 0 || (result < 0 && errno != EAGAIN))
		fd_drop(&tail->fd);
	size_t length = result > 0 ? (size_t)result : 0;
	if (tail->length + length > LOG_TAIL_SIZE) {
		size_t kept = LOG_TAIL_SIZE - length;
		memmove(tail->text, tail->text + tail->length - kept, kept);
		tail->length = kept;
	}
	for (size_t i = 0; i < length; i++) {
		bool is_plain = bytes[i] == '\n' || (bytes[i] >= ' ' && bytes[i] <= '~');
		if (bytes[i] != '\r')
			tail->text[tail->length++] = (char)(is_plain ? bytes[i] : '?');
	}
	tail->text[tail->length] = '\0';
}

static int await_piece(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	const struct log_tail *tail = context;
	*wait = (struct loop_wait){ tail->fd, POLLIN, LOOP_NEVER };
	return 0;
}

static int take_piece(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	read_piece(context);
	return 0;
}

void log_tail_open(struct log_tail *tail, struct loop *loop, int fd)
{
	*tail = (struct log_tail){ fd, { await_piece, take_piece, tail } };
	loop_add(loop, &tail->source);
}

const char *log_tail_finish(struct log_tail *tail)
{
	int64_t deadline = clock_now_ms() + LAST_WORDS_MS;
	for (int64_t left; tail->fd >= 0 && (left = deadline - clock_now_ms()) > 0;)
		if (fd_wait(tail->fd, POLLIN, (int)left) > 0)
			read_piece(tail);
	return tail->text;
}

void log_tail_close(struct log_tail *tail, struct loop *loop)
{
	loop_remove(loop, &tail->source);
	fd_drop(&tail->fd);
}
