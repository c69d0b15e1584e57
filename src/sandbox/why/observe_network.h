/* What a command tries to reach where no relay would hear of it: with no --allow rule, or on the loopback. */
#pragma once

#include "sandbox/why/observer.h"

void observe_connect(struct observer *observer);

/*
 * With no resolv.conf, programs ask for names on the loopback. This socket gets a copy of each question, and
 * the kernel still refuses it. Open it in the sandbox's network namespace. Returns -1 with errno set.
 */
int observe_open_questions(void);

/* Takes the questions that have come, or a bounded number of them. */
void observe_questions(struct observer *observer, int socket);
