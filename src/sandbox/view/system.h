/* The part of the view that nobody has to ask for: the host's system folders, or those of a rootfs. */
#pragma once

#include "sandbox/view/builder.h"

/* Call it after the caller's shares have been added, as a default gives way to them. */
int view_add_system(struct view_builder *builder);
