/*
 * Lets a program give a folder the set-group-id bit, and no other kind of file. A filter cannot tell the two
 * apart, so it passes such a chmod to the tiny init, which makes the call in a form that only a folder
 * accepts. The tiny init is confined like the program, and has its ids, so it can change no other folder than
 * the program.
 */
#pragma once

#include <signal.h>

#include "config/seccomp/notice.h"

struct folder_modes {
	int listener; /* of the seccomp filter, or -1 if there is nothing to answer */
	int signals;  /* readable while a signal is pending */
};

/* In the tiny init, which has blocked the signals in all. Takes over the listener, which may be -1. */
struct folder_modes folder_modes_open(int listener, const sigset_t *all);

/* Answers calls until a signal is pending. Returns at once if there is nothing to answer. */
void folder_modes_serve(const struct folder_modes *modes);

/* Answers one call, for an init that has polled the listener itself. */
void folder_modes_take_call(int listener);

/*
 * Makes one such call, for a process that listens in init's place. That must have init's ids and root, and be
 * under no filter that would stop it. Returns 0, or the errno for the caller.
 */
int folder_modes_change(const struct notice *notice);
