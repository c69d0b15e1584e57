/* Times in UTC as RFC 3339 text, for the state record and the log. */
#pragma once

#include <time.h>

#include "libocispec/arena.h"

/* Such as 2000-01-31T12:00:00.000000000Z. Opens no file, whatever the time zone is. */
const char *timestamp_format(struct oci_arena *arena, struct timespec time);
const char *timestamp_now(struct oci_arena *arena);
