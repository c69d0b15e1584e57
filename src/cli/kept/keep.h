/* `cleat sandbox --keep`: leaves a keeper behind, and returns once its sandbox is ready. */
#pragma once

#include "cli/command.h"
#include "sandbox/backend/choose.h"
#include "sandbox/report.h"

/*
 * Returns an exit status, or -1, in two processes. In the keeper that is when the sandbox has ended, or could
 * not be made. In the caller's own process it is sooner, and the report has then been closed unwritten.
 */
int keep_run(const struct call *call, const char *name, struct sandbox *sandbox, struct report *report,
	     struct ending *ending, struct error *err);

/* Opens the supervisor for a keeper that is to leave a child in its place. Returns null on failure. */
struct supervisor *keep_supervise(const struct call *call, const struct sandbox_plan *plan,
				  struct error *err);
