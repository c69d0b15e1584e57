#include "sys/clock.h"

#include <sys/time.h>
#include <time.h>

uint64_t clock_now_ns(void)
{
	struct timespec now = { 0 };
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

int64_t clock_now_ms(void)
{
	return (int64_t)(clock_now_ns() / 1000000);
}

uint64_t clock_cpu_time_ns(const struct rusage *usage)
{
	struct timeval sum;
	timeradd(&usage->ru_utime, &usage->ru_stime, &sum);
	return ((uint64_t)sum.tv_sec * 1000000 + (uint64_t)sum.tv_usec) * 1000;
}
