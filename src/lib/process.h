/* A command that has been started. */
#pragma once

#include "lib/streams.h"

/* What cleat_spawn and cleat_wait do, as a part of another call. */
cleat_process *process_start(const struct call *call, const cleat_sandbox *sandbox, const char *policy,
			     const int choices[STREAM_COUNT]);
int process_wait(const struct call *call, const cleat_process *process, int timeout_ms,
		 cleat_result **result);
