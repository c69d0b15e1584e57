/* Parses sizes and durations as people write them. On failure, the result is left untouched. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* "4096", "64M", "1.5g", "512KiB". Units are binary, in any case, up to P. The result fits an int64_t. */
bool units_parse_size(const char *text, uint64_t *bytes);

/* "0.5s", "100ms", "1m30s", with ns, us, ms, s, m and h; only "0" needs no unit. It fits an int64_t too. */
bool units_parse_duration(const char *text, uint64_t *nanoseconds);
