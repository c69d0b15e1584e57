/* A kept sandbox. */
#pragma once

#include <stdbool.h>

#include "lib/connection.h"

struct cleat_sandbox {
	struct connection
		connection; /* carries only CONNECT and CLOSE, which threads can send side by side */
	bool is_private;
	char *id, *warnings;
};
