/* Keeping the runtime's own binary and descriptors out of a container's reach. */
#pragma once

#include "sys/error.h"

/*
 * A container's process is a copy of us until its execve, so /proc/self/exe would lead the container to
 * the installed binary. Moves us onto a sealed copy, in place or else by executing it, and returns 0 only
 * when running from one. Call it first, in every command that starts a process in a container.
 */
int self_protect(char *const argv[], struct error *err);

/*
 * Puts /dev/null on whichever of descriptors 0 to 2 + passed is closed, so that nothing we open can take
 * its number and be passed on, and closes all above.
 */
int self_tidy_fds(unsigned passed, struct error *err);
