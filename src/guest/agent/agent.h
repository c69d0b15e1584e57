/* The agent is PID 1 of the guest. It runs the commands that the monitor sends, and trusts the monitor. */
#pragma once

#include "guest/wall.h"

/* Every signal has to be blocked. It returns an exit status once the stream has ended. */
int agent_main(const struct wall_inside *wall);
