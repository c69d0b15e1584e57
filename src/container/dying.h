/* Recognises that a command failed only because its container was ending at that moment. */
#pragma once

#include "container/state/store.h"

/*
 * Call this when action has failed on a container that was live. If the container is ending, err becomes
 * "container not running", whichever step failed, because engines look for those words.
 */
void dying_explain(const struct container *container, const char *action, struct error *err);
