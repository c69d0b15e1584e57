/* The command line of runsc. */
#pragma once

#include "libocispec/arena.h"
#include "sandbox/guest/spec.h"
#include "sys/error.h"

/* In the nest. It runs runsc once, to learn which flags this version has. */
int arguments_make(struct oci_arena *arena, const struct guest_spec *spec, struct oci_strings *args,
		   struct error *err);
