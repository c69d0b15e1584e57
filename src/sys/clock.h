/* The monotonic clock, for deadlines and durations. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>

uint64_t clock_now_ns(void);
int64_t clock_now_ms(void);

/* The time in user mode and in the kernel together. */
uint64_t clock_cpu_time_ns(const struct rusage *usage);
