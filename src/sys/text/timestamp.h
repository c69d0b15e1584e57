/* RFC 3339 times. glibc's gmtime would read the time zone file first, though UTC needs none. */
#pragma once

#include <time.h>

#include "libocispec/arena.h"

/* Such as 2000-01-31T12:00:00.000000000Z, for any time from 1970 on. */
const char *timestamp_format(struct oci_arena *arena, struct timespec time);
const char *timestamp_now(struct oci_arena *arena);
