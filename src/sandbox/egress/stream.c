#include "sandbox/egress/stream.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

int stream_prepare(int socket)
{
	/* The relay adds no delay of its own to small writes. */
	if (setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) < 0)
		return -1;
	/* Otherwise a flow whose peer has vanished without a word would stay for ever. */
	if (setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){ 1 }, sizeof(int)) < 0)
		return -1;
	return stream_reset_on_close(socket, true);
}

int stream_reset_on_close(int socket, bool resets)
{
	return setsockopt(socket, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = resets },
			  sizeof(struct linger));
}
