/* The monotonic clock, for deadlines and durations. */
#pragma once

#include <stdint.h>

uint64_t clock_now_ns(void);
int64_t clock_now_ms(void);
