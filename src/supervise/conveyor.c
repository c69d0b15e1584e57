#include "supervise/conveyor.h"

#include <fcntl.h>
#include <sys/epoll.h>

#include "sys/fd.h"

/* The command's pipe has to fill before the caller's does. Only then does a read of the command's wake us. */
enum { COMMANDS_SIZE = 512 << 10, CALLERS_SIZE = 2 * COMMANDS_SIZE };

void conveyor_open(struct conveyor *conveyor, int from, int to)
{
	*conveyor = (struct conveyor){ true, { -1, -1 }, epoll_create1(EPOLL_CLOEXEC) };
	struct epoll_event each_write = { EPOLLIN | EPOLLET };
	if (conveyor->writes < 0 || epoll_ctl(conveyor->writes, EPOLL_CTL_ADD, from, &each_write) < 0 ||
	    pipe2(conveyor->ends, O_CLOEXEC | O_NONBLOCK) < 0 ||
	    !fd_enlarge_pipe(conveyor->ends[0], CALLERS_SIZE) || !fd_enlarge_pipe(from, CALLERS_SIZE) ||
	    !fd_enlarge_pipe(to, COMMANDS_SIZE))
		conveyor_close(conveyor);
}

static size_t move(int from, int to, size_t length)
{
	ssize_t moved = length ? splice(from, NULL, to, NULL, length, SPLICE_F_NONBLOCK) : 0;
	return moved < 0 ? 0 : (size_t)moved;
}

size_t conveyor_advance(struct conveyor *conveyor, int from, int to, int sink, size_t lent, bool *is_full)
{
	epoll_wait(conveyor->writes, &(struct epoll_event){ 0 }, 1, 0);
	/* One byte beyond what can fit shows whether there is more. */
	ssize_t seen = tee(from, conveyor->ends[1], COMMANDS_SIZE + 1, SPLICE_F_NONBLOCK);
	size_t left = seen < 0 ? 0 : (size_t)seen;
	size_t skipped = move(conveyor->ends[0], sink, lent < left ? lent : left);
	size_t passed = skipped == lent ? move(conveyor->ends[0], to, left - skipped) : 0;
	left -= skipped + passed;
	*is_full = left > 0;
	move(conveyor->ends[0], sink, left);
	return passed;
}

void conveyor_close(struct conveyor *conveyor)
{
	if (!conveyor->is_open)
		return;
	fd_drop(&conveyor->ends[0]);
	fd_drop(&conveyor->ends[1]);
	fd_drop(&conveyor->writes);
	conveyor->is_open = false;
}
