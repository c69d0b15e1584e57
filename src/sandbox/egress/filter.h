/* The last of confine.h's walls: Landlock, and a seccomp filter. */
#pragma once

#include <stdbool.h>

#include "sys/error.h"

int egress_filter(bool reads_hosts, struct error *err);
