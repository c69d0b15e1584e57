/* What a client can do to a command that it has started: SIGNAL, RESIZE and KILL (protocol/protocol.h). */
#pragma once

#include "protocol/wire.h"
#include "supervise/job.h"

/* message has passed request_check. Returns false if it is none of the three, or has a value out of range. */
bool control_apply(struct job *job, const struct wire_message *message);
