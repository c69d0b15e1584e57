/* Copying between a container's terminal and our own standard streams. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

#include "sys/error.h"

struct relay {
	int terminal; /* the master side, or -1 once there is nothing to do */
	bool input_ended;
	size_t sent, held;
	char input[4096];
};

/* Before the program starts: gives the terminal our size, and line ends that suit our output. */
int relay_prepare(int terminal, struct error *err);

void relay_resize(int terminal);

/* What to wait for, and then what to do about it. */
void relay_watch(const struct relay *relay, struct pollfd events[static 2]);
void relay_step(struct relay *relay, const struct pollfd events[static 2]);

/* After the program has ended: what it wrote last. */
void relay_drain(struct relay *relay);
