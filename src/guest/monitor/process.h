/* The monitor as a process: the container's program, below the tiny init. Its end is that of the guest. */
#pragma once

#include "guest/wall.h"

/* Every signal has to be blocked. It returns the exit status. */
int monitor_main(const struct guest_spec *spec, const struct wall_outside *wall);
