/* Puts the commands' root together in BUNDLE_VIEW. gVisor can neither bind recursively nor remount. */
#pragma once

#include "libocispec/arena.h"
#include "sandbox/guest/spec.h"
#include "sys/error.h"

int mounts_make_view(struct oci_arena *arena, const struct guest_spec *spec, struct error *err);
