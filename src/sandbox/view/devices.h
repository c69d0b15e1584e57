/* The device nodes that the caller gives to the command. */
#pragma once

#include "sandbox/view/builder.h"

/* Call it once the view has all its binds. */
int view_add_devices(const struct view_builder *builder);
