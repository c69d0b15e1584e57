#include "sandbox/egress/poller.h"

#include "sys/fd.h"
#include "sys/text/names.h"

bool poller_watch(int poller, struct watched *watched, uint32_t events)
{
	if (events == watched->events)
		return true;
	int change = watched->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
	struct epoll_event event = { events, { .ptr = watched } };
	if (epoll_ctl(poller, events ? change : EPOLL_CTL_DEL, watched->fd, &event) < 0)
		return false;
	watched->events = events;
	return true;
}

void poller_close(int poller, struct watched *watched)
{
	/* The kernel goes on watching a socket until its last descriptor has been closed. */
	if (watched->is_shared)
		poller_watch(poller, watched, 0);
	fd_drop(&watched->fd);
	watched->events = 0;
}

int poller_turn(int poller, int timeout_ms)
{
	struct epoll_event events[64];
	int count = epoll_wait(poller, events, COUNT(events), timeout_ms);
	for (int i = 0; i < count; i++) {
		const struct watched *watched = events[i].data.ptr;
		if (watched->events)
			watched->ready(watched->context, events[i].events);
	}
	return count < 0 && errno == EINTR ? 0 : count;
}
