/* Descriptors belong to a scope. Functions here return -1 with errno set; the caller words the error. */
#pragma once

#include <errno.h>
#include <stddef.h>
#include <unistd.h>

static inline void fd_drop(int *fd)
{
	int saved = errno;
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}
#define scoped_fd __attribute__((cleanup(fd_drop))) int

/* Moves a descriptor out of its scope. */
static inline int fd_take(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

int fd_write_all(int fd, const void *bytes, size_t length);

/* Closes every descriptor from first on, except the count in keep (negative ones are ignored). */
int fd_close_others(int first, const int *keep, size_t count);

/* 1 once fd has one of events (or an error or hang-up), 0 after timeout_ms. A negative timeout is none. */
int fd_wait(int fd, short events, int timeout_ms);
