#include "lib/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { NS_PER_MS = 1000000, NS_PER_SECOND = 1000000000 };

void descriptor_close(int *fd)
{
	int saved = errno;
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

int descriptor_lift(int fd)
{
	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	int lifted = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	descriptor_close(&fd);
	return lifted;
}

static int lift_both(const int pair[2], int *first, int *second)
{
	*first = descriptor_lift(pair[0]);
	*second = descriptor_lift(pair[1]);
	if (*first >= 0 && *second >= 0)
		return 0;
	descriptor_close(first);
	descriptor_close(second);
	return -1;
}

int descriptor_pipe(int *read_end, int *write_end)
{
	int pair[2];
	if (pipe2(pair, O_CLOEXEC) < 0)
		return -1;
	return lift_both(pair, read_end, write_end);
}

int descriptor_socket_pair(int *one, int *other)
{
	int pair[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return -1;
	return lift_both(pair, one, other);
}

static int64_t now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int descriptor_await(int fd, short events, int timeout_ms)
{
	int64_t deadline = now_ns() + (int64_t)timeout_ms * NS_PER_MS;
	for (;;) {
		int ready = poll(&(struct pollfd){ .fd = fd, .events = events }, 1, timeout_ms);
		if (ready >= 0 || errno != EINTR)
			return ready;
		if (timeout_ms > 0) {
			int64_t left = deadline - now_ns();
			timeout_ms = left > 0 ? (int)((left + NS_PER_MS - 1) / NS_PER_MS) : 0;
		}
	}
}
