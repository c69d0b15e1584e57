/*
 * Masks are put on last, and so hide the binds below them. Where a share is to show inside a hidden folder,
 * that folder gets a cover instead, which takes its turn among the binds.
 */
#pragma once

#include "sandbox/view/builder.h"

/* Call it after view_add_masks. It also drops the masks that lie in another one. */
void view_add_covers(struct view_builder *builder);
