/* Keeps the command from renaming the folders that lead to a mount or a mask. */
#pragma once

#include "sandbox/view/builder.h"

/* Call it when all other binds and all masks are in the view. */
void view_add_pins(struct view_builder *builder);
