/* The backend whose sandbox is an ordinary container of cleat's, on the host's kernel. */
#pragma once

#include "sandbox/backend/backend.h"

extern const struct sandbox_backend namespaces_backend;
