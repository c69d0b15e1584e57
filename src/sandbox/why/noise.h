/* Paths that programs try as a matter of routine, and do as well without. Pure. */
#pragma once

#include <stdbool.h>

bool noise_has_path(const char *path);
