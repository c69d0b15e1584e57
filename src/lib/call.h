/* One call of a public function, and the ways in which it can fail. */
#pragma once

#include "lib/error.h"

struct call {
	const char *operation;
	cleat_error **error; /* null if the caller does not want to know */
	int cancel_state;
};

/*
 * The thread cannot be cancelled between these two. A cancellation would skip our clean-up, and so leak a
 * descriptor, a child or a whole sandbox.
 */
struct call call_begin(const char *operation, cleat_error **error);
void call_end(const struct call *call);
#define scoped_call __attribute__((cleanup(call_end), unused)) const struct call

/* Each of these hands the caller an error and returns -1. A call may use only one of them, once. */
int call_fail(const struct call *call, cleat_error draft);

/* An argument is wrong. */
int call_refuse(const struct call *call, const char *message);

/* A system call has set errno. The action completes "cannot ...". */
int call_fail_errno(const struct call *call, const char *action);
