/*
 * Extends each guard to the other hard links of its files. A file does not know its names, so the guard and
 * the shares have to be listed, until one of the two proves to have no link to the outside.
 */
#pragma once

#include "sandbox/view/builder.h"

/* Call it after view_spread_read_only. */
int view_guard_hard_links(struct view_builder *builder);
