#include "supervise/loan.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "sys/clock.h"
#include "sys/fd.h"

#define SHORTEST_PAUSE_NS MILLISECOND_NS
#define LONGEST_PAUSE_NS (32 * MILLISECOND_NS)

enum { SMALLEST_PIECE = PIPE_BUF, BULK_RUN = 1 << 20 };

/* A piece that proves too large costs a pause, so the next try comes much later. */
enum { SHORT_PROBATION = 16, LONG_PROBATION = 4096 };

/* A part of a datagram cannot be consumed. */
static bool is_byte_stream(int socket)
{
	int type = 0;
	socklen_t size = sizeof(type);
	return getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM;
}

static enum loan_kind kind_of(int fd)
{
	struct stat st;
	if (fstat(fd, &st) < 0)
		return LOAN_NONE;
	if (S_ISFIFO(st.st_mode))
		return LOAN_PIPE;
	if (S_ISSOCK(st.st_mode))
		return is_byte_stream(fd) ? LOAN_SOCKET : LOAN_NONE;
	return S_ISREG(st.st_mode) && lseek(fd, 0, SEEK_CUR) >= 0 ? LOAN_FILE : LOAN_NONE;
}

struct loan loan_open(int from, int to, char *buffer)
{
	enum loan_kind kind = kind_of(from);
	if (kind == LOAN_NONE)
		return LOAN_EMPTY;
	int sink = kind == LOAN_PIPE ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
	if (kind == LOAN_PIPE && sink < 0)
		return LOAN_EMPTY;
	return (struct loan){
		.kind = kind,
		.from = from,
		.to = to,
		.sink = sink,
		.buffer = buffer,
		.piece_size = SMALLEST_PIECE,
		.probation = SHORT_PROBATION,
	};
}

/* Returns the size of the next piece. It is a power of two, as that of a pipe has to be. */
static size_t fit_pipe(struct loan *loan)
{
	size_t size = loan->piece_size;
	size_t waiting =
		size == SMALLEST_PIECE || loan->kind == LOAN_FILE ? size : fd_unread_bytes(loan->from);
	while (size > SMALLEST_PIECE && size > waiting)
		size /= 2;
	if (size != loan->pipe_size && fcntl(loan->to, F_SETPIPE_SZ, (int)size) >= 0)
		loan->pipe_size = size;
	return size;
}

static ssize_t copy_piece(const struct loan *loan, size_t size)
{
	if (loan->kind == LOAN_PIPE)
		return tee(loan->from, loan->to, size, SPLICE_F_NONBLOCK);
	ssize_t length = loan->kind == LOAN_SOCKET
				 ? recv(loan->from, loan->buffer, size, MSG_PEEK | MSG_DONTWAIT)
				 : pread(loan->from, loan->buffer, size, lseek(loan->from, 0, SEEK_CUR));
	return length <= 0 ? length : write(loan->to, loan->buffer, (size_t)length);
}

/* Takes from the caller what the command has read. It falls short only if another process reads there too. */
static void consume(struct loan *loan)
{
	size_t unread = loan->lent ? fd_unread_bytes(loan->to) : 0;
	if (unread >= loan->lent)
		return;
	size_t length = loan->lent - unread;
	loan->lent = unread;
	loan->run += length;
	if (loan->kind == LOAN_PIPE)
		splice(loan->from, NULL, loan->sink, NULL, length, SPLICE_F_NONBLOCK);
	else if (loan->kind == LOAN_SOCKET)
		recv(loan->from, loan->buffer, length, MSG_DONTWAIT);
	else
		lseek(loan->from, (off_t)length, SEEK_CUR);
}

static void pause_for_longer(struct loan *loan)
{
	loan->pause = loan->pause ? MIN(2 * loan->pause, LONGEST_PAUSE_NS) : SHORTEST_PAUSE_NS;
	loan->next_look = clock_now_ns() + loan->pause;
}

/* The pipe has room although it is not empty. The piece was too large, or the command has enlarged the pipe.
 */
static void look_again_later(struct loan *loan)
{
	if (!loan->pause)
		loan->piece_size = MAX(loan->piece_size / 2, SMALLEST_PIECE);
	loan->pipe_size = 0;
	loan->probation = LONG_PROBATION;
	pause_for_longer(loan);
}

static void count_whole_piece(struct loan *loan)
{
	if (--loan->probation)
		return;
	loan->piece_size = MIN(2 * loan->piece_size, LOAN_LARGEST_PIECE);
	loan->probation = SHORT_PROBATION;
}

/*
 * Returns false once all input has been read, and no more has come for a moment. The pieces then take over
 * again, as they see its end at once.
 */
static bool convey(struct loan *loan)
{
	loan->conveyed = conveyor_advance(&loan->conveyor, loan->from, loan->to, loan->sink, loan->lent,
					  &loan->is_out);
	loan->lent += loan->conveyed;
	loan->pipe_size = 0;
	loan->next_look = 0;
	if (loan->conveyed)
		loan->pause = 0;
	/* Nothing tells us when the command has emptied a pipe that was not full. */
	if (!loan->is_out)
		pause_for_longer(loan);
	if (loan->lent || loan->pause <= 2 * SHORTEST_PAUSE_NS)
		return true;
	loan->run = 0;
	loan->is_out = true;
	return false;
}

void loan_await(const struct loan *loan, struct loop_wait *wait)
{
	wait->fd = loan->is_out ? loan->to : loan->from;
	wait->events = loan->is_out ? POLLOUT : POLLIN;
	if (!loan->next_look)
		return;
	wait->deadline = loan->next_look;
	/* Asked for nothing, poll still reports that the command has closed its pipe. */
	if (loan->conveyor.is_open)
		wait->fd = loan->conveyor.writes;
	else
		wait->events = 0;
}

bool loan_advance(struct loan *loan)
{
	bool had_full_size = loan->lent == loan->piece_size;
	consume(loan);
	if (loan->kind == LOAN_PIPE && loan->run >= BULK_RUN && !loan->conveyor.is_open) {
		conveyor_open(&loan->conveyor, loan->from, loan->to);
		loan->run = 0;
	}
	if (loan->conveyor.is_open && convey(loan))
		return true;
	conveyor_close(&loan->conveyor);
	if (loan->lent) {
		look_again_later(loan);
		return true;
	}
	if (had_full_size)
		count_whole_piece(loan);
	loan->next_look = loan->pause = 0;

	ssize_t length = copy_piece(loan, fit_pipe(loan));
	loan->lent = length > 0 ? (size_t)length : 0;
	/* EAGAIN does not say which side was not ready, so it is the one that we have not just waited for. */
	loan->is_out = length > 0 || !loan->is_out;
	return length > 0 || (length < 0 && errno == EAGAIN);
}

void loan_close(struct loan *loan)
{
	if (loan->kind == LOAN_NONE)
		return;
	consume(loan);
	conveyor_close(&loan->conveyor);
	fd_drop(&loan->sink);
	*loan = LOAN_EMPTY;
}
