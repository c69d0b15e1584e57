/* As much of the protocol buffers wire format as CRIU's RPC needs. Pure. */
#pragma once

#include "libocispec/document.h"

/* Start from { arena }. */
struct protobuf_writer {
	struct oci_arena *arena;
	char *bytes;
	size_t length, room;
};

/* For bool, enum and the unsigned types, and for a signed one that is not negative. */
void protobuf_put_number(struct protobuf_writer *writer, unsigned field, uint64_t value);

/* A null text is an absent field. */
void protobuf_put_text(struct protobuf_writer *writer, unsigned field, const char *text);
void protobuf_put_message(struct protobuf_writer *writer, unsigned field,
			  const struct protobuf_writer *message);

/* The member that the field's wire type does not fill is zero. */
struct protobuf_field {
	uint64_t number;
	uint64_t value;
	struct oci_text bytes; /* not terminated */
};

/* Takes the first field off rest. Returns 1, 0 at the end, or -1 if the bytes are no message. */
int protobuf_take(struct oci_text *rest, struct protobuf_field *field);
