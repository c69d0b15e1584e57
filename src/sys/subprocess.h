/* Running another program to its end: a hook, or newuidmap. */
#pragma once

#include <stdbool.h>

#include "libocispec/document.h"
#include "sys/error.h"

struct subprocess {
	const char *path;
	bool search; /* look for path in $PATH */
	const char *const *argv, *const *envp;
	struct oci_text input;
	int dir;             /* its working folder, or -1 for ours */
	int timeout_seconds; /* 0 for none */
	const int *outputs;  /* null, or its standard output and error; -1 leaves one to subprocess_run */
	/* What becomes of it when a signal asks us to end: see sys/interrupt.h. */
	enum {
		SUBPROCESS_KILLED,
		SUBPROCESS_GIVEN_GRACE,
		SUBPROCESS_AWAITED, /* this needs no system call that a seccomp filter might forbid */
	} on_interrupt;
};

/* Fails unless it exits with 0. Of output that has nowhere else to go, the end goes into the error. */
int subprocess_run(const struct subprocess *subprocess, struct error *err);
