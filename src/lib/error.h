/* The errors that the library hands to its caller. */
#pragma once

#include "lib/cleat.h"

/* Null text stands for "". */
struct cleat_error {
	const char *code, *kind, *operation, *field, *message, *remedy;
	int number; /* an errno */
};

/* Copies the draft with its text. If there is no memory, the result is a static error that says so. */
cleat_error *error_copy(const cleat_error *draft);

/* As strerror, but safe in any thread, and in English like the rest of a message. */
const char *error_describe(int number);
