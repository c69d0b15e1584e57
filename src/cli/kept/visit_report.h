/* Opens the --report of `cleat sandbox --in`, once the keeper has said that the sandbox cannot reach it. */
#pragma once

#include "container/runtime.h"
#include "sandbox/report.h"

/* As report_open. keeper is a connection, or -1. A file that is refused is left untouched. */
int visit_report_open(const struct runtime *rt, int keeper, const char *path, struct report *report,
		      struct error *err);
