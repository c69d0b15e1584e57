/* Adds the time namespace's flag to the <sched.h> of glibc 2.34 and 2.35. */
#pragma once

#include_next <sched.h>

#ifndef CLONE_NEWTIME
#define CLONE_NEWTIME 0x00000080
#endif
