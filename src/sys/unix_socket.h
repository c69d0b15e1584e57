/* Unix sockets, and descriptors sent over them. Functions return -1 with errno set. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

enum { SOCKET_MAX_FDS = 32 };

/* The path may be longer than a socket address. A leading @ names an abstract socket. */
int socket_connect(const char *path, int type);

/* Binds a socket to name in the folder dir. */
int socket_give_name(int socket, int dir, const char *name);

/* Makes a socket that is bound in that way. */
int socket_bind(int dir, const char *name, int type);

/* Sends every byte. The count descriptors in fds travel with the first. */
int socket_send(int socket, const void *bytes, size_t length, const int *fds, size_t count);

/*
 * Receives one message and returns its length. *count gives the room in fds, and is set to the number of
 * descriptors that came. If more came than fit, it fails with EMFILE. If fds is null, it uses read in place
 * of recvmsg.
 */
ssize_t socket_receive(int socket, void *bytes, size_t size, int *fds, size_t *count);

/*
 * Connects to a stream socket, and sends it the bytes with fd. A signal can end its waits (sys/interrupt.h).
 */
int socket_deliver(const char *path, const char *bytes, size_t length, int fd);
