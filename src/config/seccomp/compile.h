/*
 * Compiles a plan to a filter, in the runtime. libseccomp supplies the numbers of the calls, and compiles the
 * rules that look at arguments. In front of its code goes a binary search over ranges of numbers that share a
 * verdict. libseccomp's own layouts spend an instruction on every call, which makes them slow both to compile
 * and for the kernel to load.
 */
#pragma once

#include "config/seccomp/plan.h"

struct seccomp_filter {
	struct sock_filter *code;
	uint16_t length;
	/*
	 * What the filter leaves out, or null. It is kept here so that a cached filter gives the warning too.
	 */
	const char *warning;
};

/* native is libseccomp's name for the architecture of the host that is to load the filter. */
int seccomp_compile(struct oci_arena *arena, const struct seccomp_plan *plan, uint32_t native,
		    struct seccomp_filter *filter, struct error *err);
