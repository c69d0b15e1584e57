/*
 * Watching the parent of this process. The parent-death signal would not do: it comes when the thread that
 * started us ends, and a JVM or a Go program ends its threads at will.
 */
#pragma once

#include "sys/error.h"

/* Returns a pidfd, which turns readable when the parent has ended. Fails if it has ended already. */
int parent_open(struct error *err);
