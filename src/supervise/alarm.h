/*
 * Cuts short the system calls between these two that block for more than a moment, so that the loop goes on.
 * The alarm repeats, because it may ring before a call has begun. All signals must be blocked around them.
 */
#pragma once

#include <sys/time.h>

void alarm_begin(struct itimerval *before);
void alarm_end(const struct itimerval *before);
