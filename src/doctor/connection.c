#include "doctor/connection.h"

#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "sandbox/egress/tunnel.h"
#include "sys/clock.h"
#include "sys/fd.h"

bool patience_has_ended(struct patience patience)
{
	return patience.has_ended && patience.has_ended(patience.context);
}

bool attempt_was_hindered(const struct attempt *attempt)
{
	int failure = attempt->failure;
	return failure == EMFILE || failure == ENFILE || failure == ENOMEM || failure == ENOBUFS;
}

/* Many machines have no IPv6, and what such an address fails with must not hide the fate of another. */
static void note_failure(struct attempt *attempt, int failure)
{
	bool lacks_family = failure == EAFNOSUPPORT || failure == EADDRNOTAVAIL || failure == ENETUNREACH;
	if (!attempt->failure || (!lacks_family && !attempt_was_hindered(attempt)))
		attempt->failure = failure;
}

void attempt_begin(struct attempt *attempt, const struct addresses *addresses, uint16_t port)
{
	*attempt = (struct attempt){ .deadline = clock_now_ms() + (int64_t)ATTEMPT_SECONDS * 1000 };
	for (size_t i = 0; i < addresses->count; i++) {
		union socket_address target;
		socklen_t size = endpoint_to_socket((struct endpoint){ addresses->items[i], port }, &target);
		scoped_fd fd = socket(target.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
		if (fd >= 0 && (connect(fd, &target.any, size) == 0 || errno == EINPROGRESS))
			attempt->sockets[attempt->count++] = fd_take(&fd);
		else
			note_failure(attempt, errno);
	}
}

/* Returns the index of a socket that is ready, or -1. It looks once even if the deadline has passed. */
static int await_any(struct attempt *attempt, const int *sockets, size_t count, short events,
		     struct patience patience)
{
	enum { SLICE_MS = 100 };
	struct pollfd entries[ATTEMPT_MOST_ADDRESSES];
	for (size_t i = 0; i < count; i++)
		entries[i] = (struct pollfd){ sockets[i], events };
	for (int64_t left = 1; left > 0 && !patience_has_ended(patience);) {
		left = attempt->deadline - clock_now_ms();
		poll(entries, count, (int)MAX(0, MIN(left, SLICE_MS)));
		for (size_t i = 0; i < count; i++)
			if (entries[i].revents)
				return (int)i;
	}
	note_failure(attempt, ETIMEDOUT);
	return -1;
}

/* A server that has accepted the connection and reset it already has been reached all the same. */
static bool has_connected(struct attempt *attempt, int socket)
{
	int failure = 0;
	if (getsockopt(socket, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){ sizeof(failure) }) < 0)
		failure = errno;
	if (!failure || failure == ECONNRESET || failure == EPIPE)
		return true;
	note_failure(attempt, failure);
	return false;
}

int attempt_finish(struct attempt *attempt, struct patience patience)
{
	int connected = -1;
	while (attempt->count && connected < 0) {
		int index = await_any(attempt, attempt->sockets, attempt->count, POLLOUT, patience);
		if (index < 0)
			break;
		scoped_fd ready = attempt->sockets[index];
		attempt->sockets[index] = attempt->sockets[--attempt->count];
		if (has_connected(attempt, ready))
			connected = fd_take(&ready);
	}
	while (attempt->count)
		close(attempt->sockets[--attempt->count]);
	return connected;
}

const char *attempt_read_head(struct oci_arena *arena, struct attempt *attempt, int socket,
			      struct patience patience)
{
	char *head = oci_new(arena, char, TUNNEL_LARGEST_HEAD + 1);
	for (size_t held = 0; await_any(attempt, &socket, 1, POLLIN, patience) == 0;) {
		ssize_t length = recv(socket, head + held, TUNNEL_LARGEST_HEAD - held, 0);
		if (length <= 0) {
			note_failure(attempt, length ? errno : ECONNRESET);
			break;
		}
		held += (size_t)length;
		size_t whole = tunnel_head_length(head, held);
		if (whole)
			return oci_copy(arena, head, whole);
	}
	return NULL;
}
