/*
 * Some commands freeze a container for a moment, and SIGKILL may end them before they thaw it. Such a command
 * leaves a mark, so that the next one can tell what it finds from a pause, and thaw it.
 *
 * The mark is the sticky bit of the stored config: it needs no room, and adds no file that a concurrent
 * delete could miss. Whoever is still at work holds a shared lock on that file.
 */
#pragma once

#include "container/state/store.h"

/* Returns a descriptor for hold_end. It is -1 if the mark cannot be set, which is no reason not to go on. */
int hold_begin(const struct container *container);
void hold_end(const struct container *container, int hold);

/* Thaws the container if a command that was killed left it frozen. */
void hold_settle(const struct container *container);

/* The same, but first waits for commands still at work. A mark that outlasted a pause would undo it. */
void hold_await(const struct container *container);

/* 1, 0 or -1. A container that a command has frozen for a moment is not paused. This settles it too. */
int hold_is_paused(const struct container *container, struct error *err);

/* Calls cgroup_kill between hold_begin and hold_end. */
int hold_and_signal(const struct container *container, int signal, struct error *err);
