/* The folder of the sandbox in which the command starts. */
#pragma once

#include "sandbox/view/builder.h"

/* Call it while the view holds only the caller's shares: a system folder is no place to start by default. */
const char *view_default_cwd(const struct view_builder *builder);

/* An absolute path is the sandbox's. A relative one is the host's, wherever that is shared. */
int view_choose_cwd(const struct view_builder *builder, const struct sandbox_value *value, const char **cwd);
