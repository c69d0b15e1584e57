/*
 * A plan to a filter. libseccomp supplies the numbers and compiles whatever looks at arguments. In front of
 * its code goes a binary search over runs of numbers that share a verdict. libseccomp's own layouts spend an
 * instruction on every call, which makes them slow both to compile and for the kernel to load.
 */
#pragma once

#include "config/seccomp/seccomp.h"

/* native is libseccomp's name for the architecture of the host that is to load the filter. */
int seccomp_compile(struct oci_arena *arena, const struct seccomp_plan *plan, uint32_t native,
		    struct seccomp_filter *filter, struct error *err);
