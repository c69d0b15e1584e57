/* The process's standard streams: a terminal from the container's own devpts, or the runtime's three. */
#pragma once

#include <sys/ioctl.h>
#include <sys/types.h>

#include "libocispec/process.h"
#include "sys/error.h"

struct terminal_plan {
	bool enabled;
	struct winsize size; /* zeros: not given */
};

int terminal_plan(const struct oci_process *spec, struct terminal_plan *plan, struct error *err);

/* Makes a new terminal our controlling one and our 0 to 2, owned by owner. Returns its master side. */
int terminal_open(const struct terminal_plan *plan, int root, uid_t owner, struct error *err);

/* Inside the container: swaps the host's /dev/null on 0 to 2, which root could chmod, for the container's. */
int terminal_replace_null(int root, struct error *err);

/*
 * Lets owner reopen the streams that are pipes as /dev/stdout and so on. Files, FIFOs and devices are the
 * host's, and keep their owner.
 */
int terminal_give_pipes(const int streams[static 3], uid_t owner, struct error *err);
