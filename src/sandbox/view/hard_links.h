/*
 * Extends each guard to the other hard links of its files. A file does not know its names, so the shares have
 * to be searched. That is done only if a guarded file has more links than the guard itself holds.
 */
#pragma once

#include "sandbox/view/builder.h"

/* Call it after view_spread_read_only. */
int view_guard_hard_links(struct view_builder *builder);
