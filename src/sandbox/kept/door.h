/* The socket in a named sandbox's state folder, at which clients reach its keeper. */
#pragma once

#include "container/runtime.h"

/* For the keeper. Returns a listening socket that does not block. */
int door_open(int folder, struct error *err);

/* For the keeper. Returns the next client's connection, or -1 if there is none that may come in. */
int door_accept(int door, int proc);

/* For a client. Returns a connection to the keeper. If that has died, it removes what is left, and fails. */
int door_connect(struct runtime *rt, const char *name, struct error *err);

/* For a client whose keeper has hung up without an answer: cleans up likewise, and returns -1. */
int door_fail_closed(struct runtime *rt, const char *name, struct error *err);
