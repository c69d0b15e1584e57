/* The allow-list of the host's /etc, /var and /sys: what installed programs need there, and no secret. */
#pragma once

#include "sandbox/view/builder.h"

/* Call these after the caller's shares have been added, as a default gives way to them. */
void view_add_settings(struct view_builder *builder);

/* What describes the processors. It is true for the programs of a rootfs too. */
void view_add_processors(struct view_builder *builder);
