/* `cleat sandbox --in`: the client that has a kept sandbox's keeper run a command (protocol/protocol.h). */
#pragma once

#include "cli/command.h"
#include "sandbox/plan_command.h"

/* What the keeper has sent. */
struct visit_result {
	const char *report;
	const char *why; /* the lines to print, or null */
};

/*
 * Passes on our streams and signals until the command has ended, and returns its exit status, or -1. On
 * success *result is filled in. keeper is a connection from door_connect.
 */
int visit_run(const struct call *call, const char *name, int keeper, const struct sandbox_request *request,
	      struct visit_result *result, struct error *err);
