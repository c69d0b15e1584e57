/*
 * JSON text, written piece by piece into an arena. Commas and indentation are the writer's job; inside an
 * object, the caller gives a key before each value.
 *
 *	struct oci_writer out = { .arena = arena, .style = OCI_COMPACT };
 *	oci_write_begin_object(&out);
 *	oci_write_key(&out, "type");
 *	oci_write_string(&out, "oom");
 *	oci_write_end_object(&out);
 *	puts(oci_writer_text(&out).bytes);
 */
#pragma once

#include "libocispec/document.h"

struct oci_writer {
	struct oci_arena *arena;
	enum oci_style style;

	/* The rest starts zeroed and is the writer's own. */
	char *bytes;
	size_t length, capacity;
	size_t depth;
	bool after_key, after_value;
};

void oci_write_begin_object(struct oci_writer *out);
void oci_write_end_object(struct oci_writer *out);
void oci_write_begin_array(struct oci_writer *out);
void oci_write_end_array(struct oci_writer *out);
void oci_write_key(struct oci_writer *out, const char *key);

/* Control characters are escaped, and a byte that is not UTF-8 becomes U+FFFD. Null is written as "". */
void oci_write_string(struct oci_writer *out, const char *text);
void oci_write_u64(struct oci_writer *out, uint64_t number);
void oci_write_i64(struct oci_writer *out, int64_t number);
/* Reads back as the same number. JSON has no infinity or NaN: they are written as null. */
void oci_write_double(struct oci_writer *out, double number);
void oci_write_bool(struct oci_writer *out, bool value);
void oci_write_null(struct oci_writer *out);

/* A typed document as the next value. */
void oci_write_document(struct oci_writer *out, const struct oci_schema *schema, const void *document);

/* What has been written: terminated, with no final newline, and valid until the next write. */
struct oci_text oci_writer_text(const struct oci_writer *out);
