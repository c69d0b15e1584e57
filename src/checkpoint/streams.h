/*
 * A container's standard streams lead out of it, so CRIU neither saves nor recreates them: a restored
 * container gets its new caller's. They are named when the container is made, as by the time of a
 * checkpoint its processes may have moved them to other descriptors.
 */
#pragma once

#include "libocispec/arena.h"
#include "libocispec/types.h"
#include "sys/error.h"

enum { STREAM_COUNT = 3 };

/* CRIU's names for our descriptors 0 to 2. One that cannot be examined has an empty name. */
struct oci_strings streams_name(struct oci_arena *arena);

/* How a dump declares that stream external; null if it need not. */
const char *streams_external(struct oci_arena *arena, const char *name);

/* Whether name has a form that streams_name gives. */
bool streams_is_name(const char *name);

/* For a restore: what CRIU looks that stream up by, and a new descriptor to stand in for names[stream]. */
const char *streams_key(const char *name);
int streams_replace(const struct oci_strings *names, int stream, struct error *err);
