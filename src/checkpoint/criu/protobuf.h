/* As much of the protocol buffers wire format as CRIU's RPC needs. It makes no system call. */
#pragma once

#include "libocispec/document.h"

/* A message being written. Set arena, and leave the rest zeroed. */
struct protobuf_writer {
	struct oci_arena *arena;
	char *bytes;
	size_t length, room;
};

/* For bool, enum and the unsigned types, and for a signed one that is not negative. */
void protobuf_put_number(struct protobuf_writer *writer, unsigned field, uint64_t value);

/* Writes nothing if text is null. */
void protobuf_put_text(struct protobuf_writer *writer, unsigned field, const char *text);
void protobuf_put_message(struct protobuf_writer *writer, unsigned field,
			  const struct protobuf_writer *message);

/* An integer field fills value, and a string or a message fills bytes. The other member is 0 or empty. */
struct protobuf_field {
	uint64_t number;
	uint64_t value;
	struct oci_text bytes; /* not terminated */
};

/* Takes the first field off rest. Returns false if rest does not start with a whole, valid field. */
bool protobuf_take(struct oci_text *rest, struct protobuf_field *field);
