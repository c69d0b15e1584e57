/* Text from a config, an image or an argument, made safe to show. */
#pragma once

#include "libocispec/arena.h"

/* Writes as \xNN each control character, each that reorders or hides text, and each byte that is not UTF-8.
 */
const char *text_escape(struct oci_arena *arena, const char *text);

/* How many characters text has. It must be valid UTF-8. */
size_t text_length(const char *text);
