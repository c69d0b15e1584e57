/* The step of start that restore takes too. */
#pragma once

#include "container/container.h"

/* If a poststart hook fails, this stops the container, as the specification asks. The caller deletes it. */
int start_run_poststart(struct container *container, struct error *err);
