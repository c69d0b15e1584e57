/*
 * Whether a suggestion to share a path of the host needs a warning. The command has chosen that path, and may
 * have done so to get it suggested. So this errs toward warning.
 */
#pragma once

#include <stdbool.h>

#include "libocispec/arena.h"

/* Whether path is the home folder, holds that, or lies directly below the root. */
bool secrets_is_wide(const char *home, const char *path);

/* Returns the warning, or null. path exists. A toolchain is searched even if it lies among the settings. */
const char *secrets_warning(struct oci_arena *arena, const char *home, const char *path, bool is_toolchain);
