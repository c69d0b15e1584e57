/* Keeping the runtime's own binary and descriptors out of a container's reach. */
#pragma once

#include "sys/error.h"

/*
 * A container's process is a copy of us until its execve, so /proc/self/exe would lead the container to
 * the installed binary. Returns 0 only when it cannot lead to a file that the container could write:
 *   - root points it at an empty, sealed file;
 *   - for a caller without privilege, a binary that only root may write is safe as it is;
 *   - otherwise we execute a sealed copy of ourselves.
 * Call it first, in every command that starts a process in a container.
 *
 * *deferred_close may be set to a descriptor that is slow to close, because the kernel then waits for every
 * CPU. Give it to the runtime, which closes it while it is waiting for the child anyway.
 */
int self_protect(char *const argv[], int *deferred_close, struct error *err);

/*
 * Puts /dev/null on whichever of descriptors 0 to 2 + passed is closed, so that nothing we open can take
 * its number and be passed on.
 */
int self_fill_fds(unsigned passed, struct error *err);
