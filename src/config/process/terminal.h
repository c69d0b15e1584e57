/*
 * The process's standard streams: a terminal from the container's own devpts, or the runtime's three.
 * terminal_plan is pure and runs in the runtime. The child applies the plan.
 */
#pragma once

#include <sys/ioctl.h>
#include <sys/types.h>

#include "libocispec/process.h"
#include "sys/error.h"

struct terminal_plan {
	bool enabled;
	struct winsize size; /* all zeros if the config gives none */
};

int terminal_plan(const struct oci_process *spec, struct terminal_plan *plan, struct error *err);

/* Makes a new terminal for owner, as descriptors 0 to 2. Returns its master. */
int terminal_open(const struct terminal_plan *plan, int root, uid_t owner, struct error *err);

/* Makes descriptor 0 the controlling terminal of the session that the caller leads. Sets errno. */
int terminal_take_control(void);

/*
 * If one of descriptors 0 to 2 is the host's /dev/null, the container's root could chmod that through it.
 * This puts the container's own /dev/null in its place.
 */
int terminal_replace_null(int root, struct error *err);

/*
 * Gives the streams that are anonymous pipes to owner, who can then reopen them as /dev/stdout and so on.
 * Files, FIFOs and devices are the host's, and keep their owner. The runtime calls this. If it lacks the
 * privilege, a child in a user namespace does so too.
 */
int terminal_give_pipes(const int streams[static 3], uid_t owner, struct error *err);
