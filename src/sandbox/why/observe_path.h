/* Looks a path up as the command is about to, and notes it if the sandbox lacks, hides or guards it. */
#pragma once

#include "sandbox/why/observer.h"

struct path_attempt {
	enum path_use use;
	bool follows;       /* a link at the end of the path */
	bool creates;       /* the file, if it is absent */
	bool needs_absence; /* the call fails on any host if the file exists */
};

/* written is as the command gave it. If it is relative, it starts at the command's descriptor, or AT_FDCWD.
 */
void observe_path(struct observer *observer, struct path_attempt attempt, int start, const char *written);
