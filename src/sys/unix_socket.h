/* Unix sockets, and descriptors sent over them. Functions return -1 with errno set. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

enum { SOCKET_MAX_FDS = 32 };

/* The path may be longer than a socket address. A leading @ names an abstract socket. */
int socket_connect(const char *path, int type);

/* A datagram socket named name in dir. */
int socket_bind(int dir, const char *name);

/* The descriptors travel with the first byte. */
int socket_send(int socket, const void *bytes, size_t length, const int *fds, size_t count);

/*
 * One message. *count is the room in fds, and then how many came; more than fit is an error. Null fds
 * is read().
 */
ssize_t socket_receive(int socket, void *bytes, size_t size, int *fds, size_t *count);

/* Connects to a stream socket, and sends it the bytes with fd. The waits are those of sys/interrupt.h. */
int socket_deliver(const char *path, const char *bytes, size_t length, int fd);
