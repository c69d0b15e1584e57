/* From the options that name paths to the sandbox's view. Looks at the host, but changes nothing. */
#pragma once

#include "sandbox/locate.h"
#include "sys/log.h"

struct view_request {
	struct locator *locator;
	const struct log *log;
	const struct sandbox_choices *choices;
	bool host_network;
	/* cleat's own files are hidden like those of the deny option. These paths hold no link. */
	const char *state_folder; /* it may not exist yet */
	const char *report;       /* or null */
};

/* *cwd gets the folder of the sandbox in which the command starts. */
int view_plan(const struct view_request *request, struct view *view, const char **cwd, struct error *err);
