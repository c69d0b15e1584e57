/* Running another program to its end: a hook, or newuidmap. */
#pragma once

#include <stdbool.h>

#include "libocispec/document.h"
#include "sys/error.h"

struct command {
	const char *path;
	bool search; /* look for path in $PATH */
	const char *const *argv, *const *envp;
	struct oci_text input;
	int dir;             /* its working folder, or -1 for ours */
	int timeout_seconds; /* 0 for none */
};

/* Fails unless it exits with 0. Its output reaches nobody, but the end of it goes into the error. */
int command_run(const struct command *command, struct error *err);
