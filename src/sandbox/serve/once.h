/* Runs a client's command in a sandbox of its own, as `cleat sandbox` would. */
#pragma once

#include "sandbox/keeper.h"

/*
 * Tells the client when the program has started, and then obeys it. The last answer is left to the caller.
 * The rest is as for keeper_run.
 */
int once_run(struct supervisor *supervisor, struct sandbox *sandbox, int client, struct streams streams,
	     struct ending *ending, struct error *err);
