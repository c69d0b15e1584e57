#include "sys/unix_socket.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "sys/fd.h"
#include "sys/interrupt.h"

union control {
	struct cmsghdr header;
	char room[CMSG_SPACE(SOCKET_MAX_FDS * sizeof(int))];
};

int socket_connect(const char *path, int type)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t size = sizeof(address);
	size_t length = strlen(path);
	scoped_fd file = -1;
	if (length < sizeof(address.sun_path)) {
		memcpy(address.sun_path, path, length);
		if (*path == '@') {
			address.sun_path[0] = '\0';
			size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
		}
	} else {
		file = open(path, O_PATH | O_CLOEXEC);
		if (file < 0)
			return -1;
		snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
	}

	scoped_fd fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, size) < 0)
		return -1;
	return fd_take(&fd);
}

int socket_give_name(int socket, int dir, const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", dir, name);
	return bind(socket, (struct sockaddr *)&address, sizeof(address));
}

int socket_bind(int dir, const char *name, int type)
{
	scoped_fd fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
	if (fd < 0 || socket_give_name(fd, dir, name) < 0)
		return -1;
	return fd_take(&fd);
}

int socket_send(int socket, const void *bytes, size_t length, const int *fds, size_t count)
{
	if (count > SOCKET_MAX_FDS) {
		errno = EINVAL;
		return -1;
	}
	union control control;
	memset(&control, 0, sizeof(control));
	struct iovec data = { (void *)bytes, length };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1 };
	if (count) {
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
		memcpy(control.room + CMSG_LEN(0), fds, count * sizeof(int));
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(count * sizeof(int));
	}
	ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
	return sent < 0 ? -1 : fd_write_all(socket, (const char *)bytes + sent, length - (size_t)sent);
}

/* A blocking connect to a listener with a full backlog could not be interrupted, so this one retries. */
static int connect_interruptibly(const char *path)
{
	enum { RETRY_MS = 10 };
	for (;;) {
		int peer = socket_connect(path, SOCK_STREAM | SOCK_NONBLOCK);
		if (peer >= 0 || errno != EAGAIN)
			return peer;
		if (interrupt_poll(NULL, 0, RETRY_MS, NULL) < 0)
			return -1;
	}
}

int socket_deliver(const char *path, const char *bytes, size_t length, int fd)
{
	/*
	 * A socket that polls as writable has room for a piece of this size, so sending one does not block.
	 */
	enum { PIECE = 32 * 1024 };
	scoped_fd peer = connect_interruptibly(path);
	if (peer < 0)
		return -1;
	/* Only the connect had to be non-blocking. */
	if (fcntl(peer, F_SETFL, 0) < 0)
		return -1;
	for (size_t sent = 0; sent < length; sent += PIECE) {
		size_t piece = length - sent < PIECE ? length - sent : PIECE;
		size_t fd_count = sent == 0 ? 1 : 0;
		if (interrupt_wait(peer, POLLOUT) < 0)
			return -1;
		if (socket_send(peer, bytes + sent, piece, &fd, fd_count) < 0)
			return -1;
	}
	return 0;
}

static ssize_t receive_once(int socket, void *bytes, size_t size, int *fds, size_t *count)
{
	if (!fds)
		return TEMP_FAILURE_RETRY(read(socket, bytes, size));
	union control control;
	struct iovec data = { bytes, size };
	struct msghdr message = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CMSG_LEN((*count < SOCKET_MAX_FDS ? *count : SOCKET_MAX_FDS) * sizeof(int)),
	};
	*count = 0;
	ssize_t length = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
	if (length < 0)
		return -1;

	const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
		*count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(fds, control.room + CMSG_LEN(0), *count * sizeof(int));
	}
	if (!(message.msg_flags & MSG_CTRUNC))
		return length;
	while (*count)
		close(fds[--*count]);
	errno = EMFILE;
	return -1;
}

ssize_t socket_receive(int socket, void *bytes, size_t size, int *fds, size_t *count)
{
	/*
	 * The first read can miss a message that the peer sent just before it closed. It fails with
	 * ECONNRESET if the peer left one of our messages unread, and returns 0 if the send and the close
	 * both happen while it runs. In either case the message is still queued, and a second read gets it.
	 */
	size_t room = *count;
	ssize_t length = receive_once(socket, bytes, size, fds, count);
	if (length > 0 || (length < 0 && errno != ECONNRESET))
		return length;
	*count = room;
	return receive_once(socket, bytes, size, fds, count);
}
