/* Signals as people and engines write them. */
#pragma once

#include "sys/text/names.h"

/* The names lack their "SIG", and the realtime signals are not listed. */
extern const struct name signal_names[];

/* Reads a number, or a name such as term or SIGRTMIN+3, in any case. Returns -1 for anything else. */
int signal_name_parse(const char *text);
