/* Telling a command's own failure from that of a container which ends under it. */
#pragma once

#include "container/state/store.h"

/*
 * Call when action has failed on a container that was live. If the container is on its way out, err becomes
 * "container not running", whichever step noticed it: engines match on those words.
 */
void dying_explain(const struct container *container, const char *action, struct error *err);
