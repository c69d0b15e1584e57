/* The shares that the caller asks for: what each shows, and where. */
#pragma once

#include "sandbox/view/builder.h"

int view_add_shares(struct view_builder *builder);

/*
 * Checks the links that led to each share's source, and follows those in its destination. Call it when the
 * system folders are in the view, as their links count too.
 */
int view_settle_shares(struct view_builder *builder);
