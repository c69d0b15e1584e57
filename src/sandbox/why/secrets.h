/*
 * Whether a suggestion to share a path of the host needs a warning. The command has chosen that path, and may
 * have done so to get it suggested. So this errs toward warning.
 */
#pragma once

#include <stdbool.h>

#include "libocispec/arena.h"

/* Whether path is the home folder, holds that, or lies directly below the root. */
bool secrets_is_wide(const char *home, const char *path);

/*
 * Returns the warning, or null. path exists and has no link in it. In a toolchain the folders of code are not
 * searched, as they are large, and full of files that are only named like secrets.
 */
const char *secrets_warning(struct oci_arena *arena, const char *home, const char *path, bool is_toolchain);
