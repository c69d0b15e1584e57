/*
 * File descriptors: closing them at the end of a scope, writing to them and waiting on them. On failure, the
 * functions return -1 with errno set, and the caller words the error.
 */
#pragma once

#include <errno.h>
#include <stddef.h>
#include <sys/resource.h>
#include <unistd.h>

#include "libocispec/types.h"

struct fd_list OCI_LIST(int);
bool fd_list_has(struct fd_list list, int fd);

/* Closes *fd unless it is negative, and sets it to -1. Preserves errno. */
static inline void fd_drop(int *fd)
{
	int saved = errno;
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}
#define scoped_fd __attribute__((cleanup(fd_drop))) int

/* Returns *fd and sets it to -1, so that the end of its scope does not close it. */
static inline int fd_take(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

/* Writes every byte, and waits for room even if fd is non-blocking. */
int fd_write_all(int fd, const void *bytes, size_t length);

/* Closes every descriptor from first on, except the count in keep (negative ones are ignored). */
int fd_close_others(int first, const int *keep, size_t count);

/*
 * Returns 1 once fd has one of events, an error or a hang-up, or 0 after timeout_ms. With a negative timeout
 * it waits for ever.
 */
int fd_wait(int fd, short events, int timeout_ms);

/* Raises the soft limit on descriptors to the hard one. *before gets the limit as it was. */
int fd_raise_limit(struct rlimit *before);

/* Puts /dev/null in fd's place. The number stays in use, so no later descriptor is taken for a stream. */
void fd_let_go(int fd);

/* Gives a pipe room for at least size bytes, and never less than it has. The kernel may refuse. */
bool fd_enlarge_pipe(int pipe, int size);

/* How much waits in a pipe, at either end, or in a socket or terminal. It is 0 if that cannot be told. */
size_t fd_unread_bytes(int fd);
