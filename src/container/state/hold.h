/*
 * Some commands freeze a container for a moment, which is called a hold. SIGKILL may end such a command
 * before it thaws the container. It therefore leaves a mark first, by which the next command can tell the
 * frozen container from a paused one, and thaw it.
 *
 * The mark is the sticky bit of the stored config: it needs no room, and adds no file that a concurrent
 * delete could miss. During its hold a command has a shared lock on that file, so a mark with no lock is
 * that of a command that was killed.
 */
#pragma once

#include "container/state/store.h"

/* Returns a descriptor for hold_end, or -1 if the mark cannot be set. The caller goes on in either case. */
int hold_begin(const struct container *container);
void hold_end(const struct container *container, int hold);

/* Thaws the container if a command that was killed left it frozen. */
void hold_recover(const struct container *container);

/*
 * The same, but first waits for the holds that are under way. pause needs this, because a mark that was still
 * there afterwards would make the next command thaw the container.
 */
void hold_await(const struct container *container);

/*
 * Returns 1 if the container is paused, 0 if not, or -1. A container that is frozen for a hold is not paused.
 * If that hold's command was killed, this thaws the container too.
 */
int hold_is_paused(const struct container *container, struct error *err);

/* Calls cgroup_kill between hold_begin and hold_end. */
int hold_and_signal(const struct container *container, int signal, struct error *err);
