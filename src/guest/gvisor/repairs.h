/*
 * Debian 12's runsc refuses the flag AT_NO_AUTOMOUNT, without which Debian 12's ls, du and rm cannot work,
 * and TCSAFLUSH, which most programs use to set up a terminal. Nothing but the program's own process can
 * change a call's arguments, so under such a runsc /etc/ld.so.preload names a small library of ours,
 * preload.c.
 */
#pragma once

#include "libocispec/arena.h"
#include "sys/error.h"

/* In the agent, once the view is mounted and before any share is. Does nothing under a later runsc. */
int repairs_install(struct oci_arena *arena, struct error *err);
