/* The relay's event loop. The supervisor's asks each source in every turn, too slow for thousands. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/epoll.h>

/* It must not move, or be freed in the turn in which it was last watched. */
struct watched {
	int fd;
	uint32_t events; /* those that are being waited for */
	void (*ready)(void *context, uint32_t events);
	void *context;
	bool is_shared; /* another process may have the socket too */
};

/* As events, this waits only for an error or a hang-up, and tells of each just once. */
#define POLLER_IDLE EPOLLET

/* With no events it is not watched at all, not even for a hang-up. Returns false if the kernel refuses. */
bool poller_watch(int poller, struct watched *watched, uint32_t events);

/* Closes the descriptor. An event for it that is still due in this turn is dropped. */
void poller_close(int poller, struct watched *watched);

/* Waits, for ever if timeout_ms is negative, and calls those that are ready. Returns how many, or -1. */
int poller_turn(int poller, int timeout_ms);
