/* `cleat sandbox --in`: the client that has a kept sandbox's keeper run a command (protocol/protocol.h). */
#pragma once

#include "cli/command.h"
#include "sandbox/plan_command.h"
#include "sandbox/report.h"

/*
 * Passes on our streams and signals until the command has ended, and returns its exit status, or -1. On
 * success *report_text is the keeper's report.
 */
int visit_run(const struct call *call, const char *name, const struct sandbox_request *request,
	      const char **report_text, struct error *err);
