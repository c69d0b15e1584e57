/* Text from a config, an image or an argument, made safe to show. */
#pragma once

#include "libocispec/arena.h"

/* Writes control characters (C0, DEL, C1) and bytes that are not UTF-8 as \xNN. All else stays as it is. */
const char *text_escape(struct oci_arena *arena, const char *text);

/* How many characters text has. It must be valid UTF-8. */
size_t text_length(const char *text);
