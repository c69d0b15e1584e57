/*
 * The keeper of a kept sandbox holds a lock on a file in the sandbox's state folder, from before the start
 * until it exits. The kernel thus tells whether the keeper lives, however it may have ended.
 */
#pragma once

#include "container/state/store.h"

/* Returns the descriptor that holds the lock. */
int keeper_lock_take(int dir, struct error *err);

/* Opens the lock file in folder, which starts at dir. Returns -1 if there is none. */
int keeper_lock_open(int dir, const char *folder);

/* Whether no keeper holds the lock, or lets go of it in that time. It is true for a lock of -1. */
bool keeper_lock_is_free(int lock, int patience_ms);

/* Time enough for a keeper whose sandbox has ended to exit. */
enum { KEEPER_EXIT_MS = 3000 };
