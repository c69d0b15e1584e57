/* How a command has ended. */
#pragma once

#include "lib/connection.h"

/* One stream of output. The bytes are null, or are followed by a zero byte. */
struct capture {
	char *bytes;
	size_t size;
};

struct cleat_result {
	struct capture out, err;
	struct wire_message ended; /* the keeper's answer, whose body is kept below */
	char body[];
};

/* Makes a result from the answer ENDED, with no output. */
cleat_result *result_make(const struct call *call, const struct wire_message *ended);
