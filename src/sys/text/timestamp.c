#include "sys/text/timestamp.h"

#include <stdbool.h>

enum { SECONDS_A_DAY = 24 * 60 * 60 };

static int month_length(int year, int month)
{
	static const int lengths[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
	bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
	return lengths[month] + (month == 1 && leap);
}

const char *timestamp_format(struct oci_arena *arena, struct timespec time)
{
	int day = (int)(time.tv_sec / SECONDS_A_DAY);
	int second = (int)(time.tv_sec % SECONDS_A_DAY);
	int year = 1970;
	int month = 0;
	while (day >= month_length(year, month)) {
		day -= month_length(year, month);
		month = (month + 1) % 12;
		year += month == 0;
	}
	return oci_format(arena, "%04d-%02d-%02dT%02d:%02d:%02d.%09ldZ", year, month + 1, day + 1,
			  second / 3600, second / 60 % 60, second % 60, (long)time.tv_nsec);
}

const char *timestamp_now(struct oci_arena *arena)
{
	struct timespec now = { 0 };
	clock_gettime(CLOCK_REALTIME, &now);
	return timestamp_format(arena, now);
}
