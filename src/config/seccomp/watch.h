/*
 * Turns a compiled filter into one that can be watched. A listener gets what the filter refuses, and answers
 * by running the original filter, so the verdicts stay the same. Some calls that it allows stop first.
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

struct seccomp_watch {
	struct seccomp_watched_calls calls;
	uint32_t stop; /* for those that are allowed: SECCOMP_RET_TRACE or SECCOMP_RET_USER_NOTIF */
};

/* The listener gets each refusal with EPERM, and every refusal of one of the calls. */
struct seccomp_filter seccomp_watch_filter(struct oci_arena *arena, const struct seccomp_filter *filter,
					   const struct seccomp_watch *watch);

/* The filter's verdict, as the kernel would find it. It kills for an instruction that cleat never writes. */
uint32_t seccomp_filter_run(const struct seccomp_filter *filter, const struct seccomp_data *call);
