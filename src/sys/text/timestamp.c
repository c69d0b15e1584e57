#include "sys/text/timestamp.h"

#include <unistd.h>

/*
 * On its first call, glibc's gmtime_r loads the local time zone's file and takes leap seconds from it. That
 * costs system calls, shifts the result under a "right/" zone, and inside a container's root would parse a
 * file of the image. TZ=":" names no file, so the call is made with only that in the environment. cleat has a
 * single thread, and never asks for local time.
 */
static struct tm split_utc(time_t seconds)
{
	char no_zone[] = "TZ=:";
	char *bare_environment[] = { no_zone, NULL };
	char **environment = environ;
	struct tm parts = { 0 };
	environ = bare_environment;
	gmtime_r(&seconds, &parts);
	environ = environment;
	return parts;
}

const char *timestamp_format(struct oci_arena *arena, struct timespec time)
{
	struct tm parts = split_utc(time.tv_sec);
	char date[32] = "";
	strftime(date, sizeof(date), "%FT%T", &parts);
	return oci_format(arena, "%s.%09ldZ", date, (long)time.tv_nsec);
}

const char *timestamp_now(struct oci_arena *arena)
{
	struct timespec now = { 0 };
	clock_gettime(CLOCK_REALTIME, &now);
	return timestamp_format(arena, now);
}
