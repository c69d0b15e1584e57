/* A command as the monitor knows it: to the keeper a shepherd (inside/order.h), and to the agent its client.
 */
#pragma once

#include "guest/wire/lane.h"
#include "sys/fd.h"

/* Set the first two members, and zero the rest. */
struct errands {
	struct lanes *lanes;
	struct fd_list passed_fds; /* for the first command, which takes them over */
	struct errand *first;
	uint64_t begun;
};

/* Takes over the channel, and passes on the order that waits in it. A failure is told to the keeper. */
void errands_begin(struct errands *all, int channel);

/* Takes a frame of STARTED, FAILED, ENDED or GONE. */
int errands_take(struct errands *all, const struct frame *frame, struct error *err);

/* The number by which the keeper's desk knows the command with this id, or 0. */
pid_t errands_label(const struct errands *all, uint64_t id);

/* Hangs up on each command. Those that have not ended are told of the failure first, unless that is null. */
void errands_close(struct errands *all, const struct error *failure);
