/*
 * The descriptors of --pass-fd, which the command gets under their own numbers. One end of a pipe gets a
 * stand-in, as a standard stream does, because the command could open the other end through /proc/self/fd.
 * Anything else is passed as it is. All of this runs in the keeper.
 */
#pragma once

#include "sandbox/options.h"
#include "supervise/relay.h"
#include "sys/fd.h"

/* Checks the chosen descriptors, and lists each once. report is the report's descriptor, or -1. */
int passed_fds_plan(struct oci_arena *arena, struct sandbox_values chosen, int report, struct fd_list *fds,
		    struct error *err);

/*
 * Puts the stand-ins on their numbers, and lists in *sides what has to be relayed. *sides begins empty, and
 * passed_fds_close must follow even after a failure.
 */
int passed_fds_open(struct oci_arena *arena, struct fd_list fds, struct relay_sides *sides,
		    struct error *err);

/* Call it once the sandbox has its copies, so that the other ends learn when the command closes those. */
void passed_fds_let_go(struct fd_list fds);

/* Whether one of them is a mere stream of bytes, which is all that can be carried into a guest. */
bool passed_fds_is_stream(int fd, struct fd_list fds);

void passed_fds_close(struct relay_sides *sides);
