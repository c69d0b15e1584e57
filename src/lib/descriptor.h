/*
 * The library's descriptors. All are close-on-exec, and none stays below 3: a caller that has closed its
 * standard output must not print into a socket of ours. Functions that can fail return -1 with errno set.
 */
#pragma once

/* Closes the descriptor unless it is -1, and leaves -1. Preserves errno. */
void descriptor_close(int *fd);
#define scoped_descriptor __attribute__((cleanup(descriptor_close))) int

/* Takes a new descriptor, or the -1 of the call that should have made one, and returns it as 3 or more. */
int descriptor_lift(int fd);

int descriptor_pipe(int *read_end, int *write_end);
int descriptor_socket_pair(int *one, int *other);

/*
 * Returns 1 once there is one of poll's events or a hang-up, and 0 when the time is up. A negative timeout_ms
 * waits for ever. A signal neither interrupts the wait nor makes it longer.
 */
int descriptor_await(int fd, short events, int timeout_ms);
