/*
 * Turns a compiled filter into one that lets a listener watch. The listener gets what the filter refuses, and
 * some calls that it may allow. It answers each by running the original filter, so the verdicts stay the
 * same.
 */
#pragma once

#include <linux/seccomp.h>

#include "config/seccomp/compile.h"

struct seccomp_watched_call {
	int number; /* on the native architecture */
	/* The call is not watched if this argument has one of these bits. */
	uint8_t argument;
	uint32_t unless_bits;
};
struct seccomp_watched_calls OCI_LIST(struct seccomp_watched_call);

/* Of the refusals, the listener gets those with EPERM. Any other is seen only for one of the calls. */
struct seccomp_filter seccomp_watch_filter(struct oci_arena *arena, const struct seccomp_filter *filter,
					   struct seccomp_watched_calls calls);

/* The filter's verdict, as the kernel would find it. It kills for an instruction that cleat never writes. */
uint32_t seccomp_filter_run(const struct seccomp_filter *filter, const struct seccomp_data *call);
