/*
 * PID 1 of a kept sandbox. It is confined as the tiny init is, and every command is its descendant, so they
 * all share one seccomp filter and one Landlock domain, and can signal each other. See order.h.
 */
#pragma once

#include "container/container.h"

/* The function of a struct resident. It ends the sandbox when the keeper hangs up, or when it is asked to. */
int inside_init_run(const struct resident_start *start, struct error *err);
