/* Reads a client's messages (protocol/protocol.h) into the sandbox's own terms. It creates nothing. */
#pragma once

#include "protocol/wire.h"
#include "sandbox/plan_command.h"

/*
 * Refuses a whole message that this release cannot be sure to understand: for its version, its type, a field
 * that is unknown or missing, or the number of its descriptors. Call it before anything else reads one.
 */
int request_check(const struct wire_message *message, struct error *err);

/* Says that a message is one that the keeper does not take at this point, and returns -1. */
int request_refuse(const struct wire_message *message, struct error *err);

/*
 * Reads the policy of a message, with the presets and files that it names. Set the request's use first, and
 * unless that is USE_IN, its environment too. The request does not point into the message.
 */
int request_read(struct oci_arena *arena, const struct wire_message *message, struct sandbox_request *request,
		 struct error *err);

/* Call it after request_read, if the sandbox has no output limit: it adds one if the client needs that. */
void request_bound_output(struct oci_arena *arena, const struct wire_message *message,
			  struct sandbox_request *request);

/* A copy of a field's value, or null. */
const char *request_text(struct oci_arena *arena, const struct wire_message *message, const char *key);
