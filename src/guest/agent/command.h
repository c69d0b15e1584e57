/* The commands in the guest, from an order until the last process of its tree has gone. See wire/frame.h. */
#pragma once

#include "guest/wire/ports.h"

/* Set the first four members, and zero the rest. */
struct commands {
	const struct wall_inside *wall;
	const struct guest_spec *spec;
	struct ports *ports;
	struct frame_limits limits;

	struct command *first;
	uint64_t begun;
	bool has_more_to_reap;
};

/* text is what has come before the frame of RUN. A failure is told to the monitor. */
void commands_begin(struct commands *all, const struct frame_order *order, const struct buffer *text);

/* Takes a frame of SIGNAL, RESIZE or KILL. */
void commands_take(struct commands *all, const struct frame *frame);

/* Reaps some of the agent's children. It has to be called again soon if it sets has_more_to_reap. */
void commands_reap(struct commands *all);

/* The id of the command whose tree has this process, or 0. */
uint64_t commands_find_owner(const struct commands *all, pid_t pid);
