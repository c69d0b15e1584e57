/*
 * A keeper's answers to its client (protocol/protocol.h). None blocks: a connection gets at most three, for
 * which its socket always has room.
 */
#pragma once

#include "protocol/wire.h"
#include "sandbox/options.h"
#include "supervise/ending.h"

/* name and warnings may be null. Returns whether the client was still there. */
bool answer_ok(int client, const char *name, const char *warnings);

void answer_error(int client, const struct error *err);
void answer_ended(int client, const struct ending *ending, enum sandbox_isolation isolation,
		  const char *warnings);

/* For a client: turns an ERROR back into an error, and returns -1. */
int answer_read_error(const struct wire_message *answer, struct error *err);
