#include "supervise/loan.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "sys/fd.h"

enum { PIECE_SIZE = PIPE_BUF };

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

struct loan loan_open(int from, int to)
{
	enum loan_kind kind = kind_of(from);
	if (kind == LOAN_NONE || fcntl(to, F_SETPIPE_SZ, PIECE_SIZE) < 0)
		return LOAN_EMPTY;
	int sink = kind == LOAN_PIPE ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
	if (kind == LOAN_PIPE && sink < 0)
		return LOAN_EMPTY;
	return (struct loan){ .kind = kind, .from = from, .to = to, .sink = sink };
}

static ssize_t copy_piece(const struct loan *loan)
{
	if (loan->kind == LOAN_PIPE)
		return tee(loan->from, loan->to, PIECE_SIZE, SPLICE_F_NONBLOCK);
	char piece[PIECE_SIZE];
	ssize_t length = loan->kind == LOAN_SOCKET
				 ? recv(loan->from, piece, sizeof(piece), MSG_PEEK | MSG_DONTWAIT)
				 : pread(loan->from, piece, sizeof(piece), lseek(loan->from, 0, SEEK_CUR));
	return length <= 0 ? length : write(loan->to, piece, (size_t)length);
}

/* This falls short only if another process has read the same input meanwhile. */
static void consume(const struct loan *loan, size_t length)
{
	char piece[PIECE_SIZE];
	if (!length)
		return;
	if (loan->kind == LOAN_PIPE)
		splice(loan->from, NULL, loan->sink, NULL, length, SPLICE_F_NONBLOCK);
	else if (loan->kind == LOAN_SOCKET)
		recv(loan->from, piece, length, MSG_DONTWAIT);
	else
		lseek(loan->from, (off_t)length, SEEK_CUR);
}

bool loan_advance(struct loan *loan)
{
	consume(loan, loan->lent);
	ssize_t length = copy_piece(loan);
	loan->lent = length > 0 ? (size_t)length : 0;
	/* EAGAIN does not say which side was not ready, so it is the one that we have not just waited for. */
	loan->is_out = length > 0 || !loan->is_out;
	return length > 0 || (length < 0 && errno == EAGAIN);
}

void loan_close(struct loan *loan)
{
	int unread = 0;
	if (loan->kind == LOAN_NONE)
		return;
	if (loan->lent && ioctl(loan->to, FIONREAD, &unread) == 0 && (size_t)unread < loan->lent)
		consume(loan, loan->lent - (size_t)unread);
	fd_drop(&loan->sink);
	*loan = LOAN_EMPTY;
}
