#include "sandbox/egress/lane.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "sandbox/egress/stream.h"

bool lane_is_empty(const struct lane *lane)
{
	return lane->sent == lane->held;
}

void lane_clear(struct lane *lane)
{
	free(lane->bytes);
	lane->bytes = NULL;
	lane->sent = lane->held = 0;
}

ssize_t lane_read(struct lane *lane, int source, size_t most)
{
	if (!lane->bytes)
		lane->bytes = malloc(LANE_SIZE);
	if (!lane->bytes)
		return -1;
	ssize_t length = recv(source, lane->bytes + lane->held, most - lane->held, 0);
	if (length < 0)
		return errno == EAGAIN ? 0 : -1;
	if (length == 0 && lane->is_cut_short)
		return -1;
	lane->has_ended = length == 0;
	lane->held += (size_t)length;
	return length;
}

bool lane_write(struct lane *lane, int target)
{
	if (!lane_is_empty(lane)) {
		ssize_t length =
			send(target, lane->bytes + lane->sent, lane->held - lane->sent, MSG_NOSIGNAL);
		if (length < 0)
			return errno == EAGAIN;
		lane->sent += (size_t)length;
	}
	if (!lane_is_empty(lane))
		return true;
	lane_clear(lane);
	if (lane->has_ended && !lane->is_shut) {
		stream_reset_on_close(target, false);
		shutdown(target, SHUT_WR);
		lane->is_shut = true;
	}
	return true;
}
