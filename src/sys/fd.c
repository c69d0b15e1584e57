#include "sys/fd.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>

bool fd_list_has(struct fd_list list, int fd)
{
	for (size_t i = 0; i < list.count; i++)
		if (list.items[i] == fd)
			return true;
	return false;
}

int fd_write_all(int fd, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, length - done));
		if (written >= 0)
			done += (size_t)written;
		else if (errno != EAGAIN || fd_wait(fd, POLLOUT, -1) < 0)
			return -1;
	}
	return 0;
}

int fd_close_others(int first, const int *keep, size_t count)
{
	for (;;) {
		int next = INT_MAX;
		for (size_t i = 0; i < count; i++)
			if (keep[i] >= first && keep[i] < next)
				next = keep[i];
		if (next > first && close_range((unsigned)first, (unsigned)next - 1, 0) < 0)
			return -1;
		if (next == INT_MAX)
			return 0;
		first = next + 1;
	}
}

int fd_wait(int fd, short events, int timeout_ms)
{
	struct pollfd entry = { .fd = fd, .events = events };
	return (int)TEMP_FAILURE_RETRY(poll(&entry, 1, timeout_ms));
}

int fd_raise_limit(struct rlimit *before)
{
	if (getrlimit(RLIMIT_NOFILE, before) < 0)
		return -1;
	return setrlimit(RLIMIT_NOFILE, &(struct rlimit){ before->rlim_max, before->rlim_max });
}

void fd_let_go(int fd)
{
	scoped_fd null = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (null >= 0)
		dup2(null, fd);
}

bool fd_enlarge_pipe(int pipe, int size)
{
	return fcntl(pipe, F_GETPIPE_SZ) >= size || fcntl(pipe, F_SETPIPE_SZ, size) >= 0;
}

size_t fd_unread_bytes(int fd)
{
	int count = 0;
	return ioctl(fd, FIONREAD, &count) == 0 && count > 0 ? (size_t)count : 0;
}
