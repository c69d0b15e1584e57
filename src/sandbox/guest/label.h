/*
 * A label tells who asks at the doctor's socket where SO_PEERCRED cannot: gVisor does not answer that truly,
 * and all of a guest's questions come to the desk from the monitor. So the doctor labels its socket with its
 * pid, and the monitor its own with the value of the command's NOTE_BEGUN. The label is an abstract name.
 *
 * Any client can choose one, so it must decide no more than whose limits are described.
 */
#pragma once

#include <sys/types.h>

/* Connects a stream socket that does not block to a short path. Returns it, or -1 with errno set. */
int label_connect(const char *path, pid_t label);

/* Returns 0 if the client has none. */
pid_t label_read(int client);
