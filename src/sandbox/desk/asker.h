/* Finds out which command of a kept sandbox is at the other end of a connection to the desk. */
#pragma once

#include <sys/types.h>

#include "libocispec/arena.h"

/*
 * Returns the pid that the client's shepherd (inside/order.h) has in the sandbox, or 0 if that is not known.
 * init is the sandbox's PID 1, by its pid on the host. A client that exits can mislead this, so the result
 * must decide no more than whose limits are described.
 */
pid_t desk_find_shepherd(struct oci_arena *arena, int proc, pid_t init, int client);
