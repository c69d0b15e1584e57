/* `cleat sandbox --in`: the client that has a kept sandbox's keeper run a command (protocol/protocol.h). */
#pragma once

#include "cli/command.h"
#include "sandbox/plan_command.h"

/*
 * Passes on our streams and signals until the command has ended, and returns its exit status, or -1. On
 * success *report_text is the keeper's report. keeper is a connection from door_connect.
 */
int visit_run(const struct call *call, const char *name, int keeper, const struct sandbox_request *request,
	      const char **report_text, struct error *err);
