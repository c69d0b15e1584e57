/* From the options that name paths to the sandbox's view. Looks at the host, but changes nothing. */
#pragma once

#include "sandbox/view/builder.h"

/* *cwd gets the folder of the sandbox in which the command starts. */
int view_plan(const struct view_request *request, struct view *view, const char **cwd, struct error *err);
