/*
 * A container's standard streams lead out of it, so CRIU neither saves nor recreates them: a restored
 * container gets its new caller's. They are named when the container is made, as by the time of a
 * checkpoint its processes may have moved them to other descriptors.
 */
#pragma once

#include "container/launch/streams.h"

/* How a dump declares that stream external; null if it need not. */
const char *streams_external(struct oci_arena *arena, const char *name);

/* Whether name has a form that streams_name gives. */
bool streams_is_name(const char *name);

/* For a restore: what CRIU looks that stream up by, and a copy of given to stand in for names[stream]. */
const char *streams_key(const char *name);
int streams_replace(const struct oci_strings *names, int stream, int given, struct error *err);
