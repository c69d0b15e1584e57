/* A value of --expect: a check that the doctor makes every time. Pure. */
#pragma once

#include "sys/error.h"

struct expectation {
	const char *kind, *target;
};

/* The error has no field yet. */
int expectation_parse(const char *text, struct expectation *expectation, struct error *err);
