/* Runs another program, such as a hook or newuidmap, and waits for it to end. */
#pragma once

#include <stdbool.h>

#include "libocispec/document.h"
#include "sys/error.h"

struct subprocess {
	const char *path;
	bool search; /* look for path in $PATH */
	const char *const *argv, *const *envp;
	struct oci_text input; /* its standard input */
	int dir;               /* its working folder, or -1 for ours */
	int timeout_seconds;   /* 0 for none */
	const int *outputs; /* its standard output and error; each is captured if it is -1 or this is null */
	/* What becomes of it when a signal asks us to end: see sys/interrupt.h. */
	enum {
		SUBPROCESS_KILLED,      /* at once */
		SUBPROCESS_GIVEN_GRACE, /* killed after INTERRUPT_GRACE_MS */
		SUBPROCESS_AWAITED,     /* left to finish, which needs no call that seccomp might forbid */
	} on_interrupt;
};

/* Fails unless the program exits with 0. The error then quotes the end of the captured output. */
int subprocess_run(const struct subprocess *subprocess, struct error *err);
