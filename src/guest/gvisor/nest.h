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

/* The nest's ends of four pipes. runsc gets nothing else, as it may change the owner of its streams. */
struct nest_pipes {
	int in, out, log;
	int settled; /* is closed once `runsc run` has exited */
};

/* A later failure is written to the log, and ends the nest. */
int nest_start(struct oci_arena *arena, const struct guest_spec *spec, struct nest_pipes pipes,
	       struct error *err);
