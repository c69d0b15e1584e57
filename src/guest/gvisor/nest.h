/*
 * runsc wants to be root and to mount, so it gets user, mount and pid namespaces of its own, the nest:
 *
 *   container:  init ── monitor ──┐
 *   nest:                         init ─┬─ runsc run     exits once the guest has started
 *                                       ├─ gofer         serves the view
 *                                       └─ sentry        the guest's kernel
 *
 * The kernel locks the mounts that a nested namespace inherits, so nothing here can make one writable or
 * uncover what it hides. Nothing here can see, signal or trace the monitor. The container's filter still
 * refuses set-id modes and file capabilities. By the time a command runs, each process that is left has a
 * filter of its own that refuses mounts and namespaces.
 */
#pragma once

#include "libocispec/arena.h"
#include "sandbox/guest/spec.h"
#include "sys/error.h"

/* runsc may change the owner of its streams, so it gets none but these, which nothing else uses. */
struct nest_ends {
	int stream; /* a socket, because gVisor lets any process open another's pipes through /proc */
	int log;
	int settled; /* a pipe that is closed once `runsc run` has exited */
};

/* A later failure is written to the log, and ends the nest. */
int nest_start(struct oci_arena *arena, const struct guest_spec *spec, struct nest_ends ends,
	       struct error *err);
