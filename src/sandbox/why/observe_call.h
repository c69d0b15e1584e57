/* The system calls that the watcher looks at, and what their arguments mean. */
#pragma once

#include "config/seccomp/watch.h"
#include "sandbox/why/observer.h"

/* For the keeper, which has the filter pass these on. */
const struct seccomp_watch *observed_calls(struct oci_arena *arena, unsigned permits);

/* For a call that the filter allows. */
void observe_call(struct observer *observer);

/* For one that it refuses, with this errno. */
void observe_refusal(struct observer *observer, int error);
