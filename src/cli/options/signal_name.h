/* Signals as people and engines write them. */
#pragma once

#include "sys/text/names.h"

/* Without "SIG", and without the realtime ones. */
extern const struct name signal_names[];

/* A number, or a name in any case with or without "SIG", such as term or SIGRTMIN+3. -1 if it is neither. */
int signal_name_parse(const char *text);
