/* The walls around the relay and the builder, which read what the sandbox and its peers send. */
#pragma once

#include <stdbool.h>

#include "sys/error.h"

/*
 * Afterwards the process is not root, has no capability, cannot be traced, and can do little but use IP
 * sockets. It can start no program and write no file. With reads_hosts it can read /etc, for /etc/hosts;
 * without Landlock, that is any file that its user can read.
 */
int egress_confine(bool reads_hosts, struct error *err);
