/* A kept sandbox. */
#pragma once

#include <stdbool.h>

#include "lib/connection.h"

struct cleat_sandbox {
	/* This carries only CONNECT and CLOSE, which threads can send side by side. */
	struct connection connection;
	bool is_private;
	char *id, *warnings;
};

/* False for null and for CLEAT_NEW_SANDBOX, neither of which points to an object. */
bool sandbox_is_kept(const cleat_sandbox *sandbox);
