/* A throwaway sandbox with --allow. Nothing that it sends gets further than this host's loopback. */
#pragma once

#include "container/runtime.h"

/* Returns a socket that listens on a free port of 127.0.0.1, or -1. */
int network_trial_listen(struct error *err);

/* Resolves an allowed name in such a sandbox, and reaches the listener from there in both possible ways. */
int network_trial_run(const struct runtime *rt, int listener, struct error *err);
