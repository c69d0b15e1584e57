/*
 * The keeper of a kept sandbox. The sandbox itself is a job on the supervisor's loop, with the time limits of
 * the whole. Beside it on that loop are the door (door.h), and the connections with their tasks.
 */
#pragma once

#include "sandbox/keeper.h"

struct kept_request {
	const char *name; /* or null for a private sandbox, which has no door and ends with its client */
	int client;    /* a connection to serve from the start, or -1. It becomes the keeper's once ready */
	bool measures; /* as for keeper_run */
	/* Called once commands can be run. If it returns false, the sandbox is closed at once. */
	bool (*ready)(void *context, const char *id);
	void *context;
};

/*
 * As keeper_run, for a plan of a kept sandbox; *ending is that of the whole. The process has to exit soon
 * afterwards, because the keeper's lock and its clients' connections are held until then.
 */
int kept_run(struct supervisor *supervisor, struct sandbox *sandbox, const struct kept_request *request,
	     struct ending *ending, struct error *err);
