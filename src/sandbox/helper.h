/* A process that the keeper starts beside the sandbox, such as the network's relay. */
#pragma once

#include "container/runtime.h"

/* As fork. The child starts without what could let it act as the keeper, or read the caller's variables. */
pid_t helper_fork(struct runtime *rt, int *pidfd);

/* Waits for its first packet: a struct error, which is empty if it is ready. Messages call it by name. */
int helper_await(int socket, const char *name, struct error *err);

/* Kills and reaps it, and closes *pidfd, unless that is -1. */
void helper_end(int *pidfd);

/*
 * For the child: it stops being root, and keeps only the capabilities in the set kept. Afterwards it can gain
 * none, and cannot be traced. Returns -1 with errno set.
 */
int helper_give_up_privilege(uint64_t kept);
