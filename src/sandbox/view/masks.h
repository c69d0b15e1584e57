/* What a share would show, but must not: the denied paths, and cleat's own files. */
#pragma once

#include "sandbox/view/builder.h"

int view_add_masks(struct view_builder *builder);
