/* What the agent says of a command or of itself, turned into values that are safe to hand to the keeper. */
#pragma once

#include "guest/wire/frame.h"

/* Each returns -1 and sets err if the claim cannot be true. */
int claims_read_error(const struct error *claim, struct error *accepted, struct error *err);
int claims_read_ending(const struct frame_ending *claim, struct note *accepted, struct error *err);
