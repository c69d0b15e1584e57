/*
 * The host's side of copying a file into or out of a kept sandbox; inside/transfer.h is the other. The host's
 * path may lie in a folder that the sandbox can write to, so no link is followed that it could have put
 * there.
 */
#pragma once

#include "protocol/wire.h"
#include "sandbox/kept/task.h"

/* Begin with COPY_NONE. */
struct copy {
	const char *host_path;
	/* For a copy out: it is written under a spare name in this folder, and renamed once it is whole. */
	int folder;
	const char *name, *spare_name;
};
#define COPY_NONE ((struct copy){ .folder = -1 })

/* Opens the host's file for a COPY_IN or COPY_OUT, and fills in all of the request but its events. */
int copy_prepare(struct oci_arena *arena, const struct site *site, const struct wire_message *message,
		 struct copy *copy, struct task_request *request, struct error *err);

/* Call it when the task has ended with no failure of its own. */
int copy_finish(struct copy *copy, const struct ending *ending, struct error *err);

/* Removes what an unfinished copy has left on the host. */
void copy_close(struct copy *copy);
