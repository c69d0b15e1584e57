/* Finds out whether there is a server at a port, without connecting to it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether a TCP socket listens there, in our own network namespace. proc is a procfs, or AT_FDCWD in one. */
bool listening_at(int proc, uint16_t port);
