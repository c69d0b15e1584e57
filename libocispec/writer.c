#include "libocispec/writer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libocispec/layout.h"
#include "libocispec/unicode.h"

enum { FIRST_CAPACITY = 1024, NUMBER_SIZE = 32 };

/* The arena's memory is zeroed, so the text is terminated as long as one byte stays free. */
static void put_bytes(struct oci_writer *out, const char *bytes, size_t length)
{
	if (out->capacity - out->length <= length) {
		out->capacity = 2 * (out->length + length) + FIRST_CAPACITY;
		out->bytes = memcpy(oci_alloc(out->arena, out->capacity, 1), oci_writer_text(out).bytes,
				    out->length);
	}
	memcpy(out->bytes + out->length, bytes, length);
	out->length += length;
}

static void put(struct oci_writer *out, const char *text)
{
	put_bytes(out, text, strlen(text));
}

static void put_line_break(struct oci_writer *out)
{
	if (out->style != OCI_INDENTED)
		return;
	put(out, "\n");
	for (size_t i = 0; i < out->depth; i++)
		put(out, "  ");
}

/* Starts a key or a value with text, after whatever separates it from the one before. */
static void put_next(struct oci_writer *out, const char *text)
{
	if (out->depth && !out->after_key) {
		if (out->after_value)
			put(out, ",");
		put_line_break(out);
	}
	out->after_key = false;
	out->after_value = true;
	put(out, text);
}

static void container_begin(struct oci_writer *out, const char *bracket)
{
	put_next(out, bracket);
	out->depth++;
	out->after_value = false;
}

static void container_end(struct oci_writer *out, const char *bracket)
{
	out->depth--;
	if (out->after_value)
		put_line_break(out);
	out->after_value = true;
	put(out, bracket);
}

void oci_write_begin_object(struct oci_writer *out)
{
	container_begin(out, "{");
}

void oci_write_end_object(struct oci_writer *out)
{
	container_end(out, "}");
}

void oci_write_begin_array(struct oci_writer *out)
{
	container_begin(out, "[");
}

void oci_write_end_array(struct oci_writer *out)
{
	container_end(out, "]");
}

void oci_write_key(struct oci_writer *out, const char *key)
{
	oci_write_string(out, key);
	put(out, out->style == OCI_INDENTED ? ": " : ":");
	out->after_key = true;
}

static bool needs_no_escape(char byte)
{
	return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

void oci_write_string(struct oci_writer *out, const char *text)
{
	put_next(out, "\"");
	for (size_t at = 0, length = text ? strlen(text) : 0; at < length;) {
		size_t start = at;
		while (needs_no_escape(text[at]))
			at++;
		put_bytes(out, text + start, at - start);
		if (at < length) {
			char escaped[OCI_ESCAPE_SIZE];
			at += oci_unicode_escape(text + at, length - at, escaped);
			put(out, escaped);
		}
	}
	put(out, "\"");
}

void oci_write_u64(struct oci_writer *out, uint64_t number)
{
	char text[NUMBER_SIZE];
	snprintf(text, sizeof(text), "%" PRIu64, number);
	put_next(out, text);
}

void oci_write_i64(struct oci_writer *out, int64_t number)
{
	char text[NUMBER_SIZE];
	snprintf(text, sizeof(text), "%" PRId64, number);
	put_next(out, text);
}

void oci_write_double(struct oci_writer *out, double number)
{
	if (!isfinite(number)) {
		oci_write_null(out);
		return;
	}

	/* 17 digits always suffice, but would show 0.1 as 0.10000000000000001. */
	char text[NUMBER_SIZE];
	for (int digits = 15; digits <= 17; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, number);
		if (strtod(text, NULL) == number)
			break;
	}
	put_next(out, text);
}

void oci_write_bool(struct oci_writer *out, bool value)
{
	put_next(out, value ? "true" : "false");
}

void oci_write_null(struct oci_writer *out)
{
	put_next(out, "null");
}

struct oci_text oci_writer_text(const struct oci_writer *out)
{
	return (struct oci_text){ out->bytes ? out->bytes : "", out->length };
}

static bool is_absent(const struct oci_field *field, const char *member)
{
	if (field->shape == OCI_SHAPE_LIST || field->shape == OCI_SHAPE_MAP)
		return !oci_layout_get_list(member).items;
	if (field->shape == OCI_SHAPE_OPTIONAL)
		return !*(const bool *)member;
	if (field->kind == OCI_KIND_OBJECT)
		return field->schema->has_set && !*(const bool *)member;

	static const char zeros[sizeof(uint64_t)];
	return memcmp(member, zeros, oci_layout_item_size(field)) == 0;
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than the schema */
static void write_value(struct oci_writer *out, const struct oci_field *field, const void *value)
{
	switch (field->kind) {
	case OCI_KIND_BOOL:
		oci_write_bool(out, *(const bool *)value);
		break;
	case OCI_KIND_U16:
		oci_write_u64(out, *(const uint16_t *)value);
		break;
	case OCI_KIND_I32:
		oci_write_i64(out, *(const int32_t *)value);
		break;
	case OCI_KIND_U32:
		oci_write_u64(out, *(const uint32_t *)value);
		break;
	case OCI_KIND_I64:
		oci_write_i64(out, *(const int64_t *)value);
		break;
	case OCI_KIND_U64:
		oci_write_u64(out, *(const uint64_t *)value);
		break;
	case OCI_KIND_DOUBLE:
		oci_write_double(out, *(const double *)value);
		break;
	case OCI_KIND_STRING:
		oci_write_string(out, *(const char *const *)value);
		break;
	case OCI_KIND_OBJECT:
		oci_write_document(out, field->schema, value);
		break;
	}
}

static void write_items(struct oci_writer *out, const struct oci_field *field, struct oci_any_list list)
{
	bool keyed = field->shape == OCI_SHAPE_MAP;
	container_begin(out, keyed ? "{" : "[");
	for (size_t i = 0; i < list.count; i++) {
		const char *item = list.items + i * oci_layout_item_size(field);
		if (keyed)
			oci_write_key(out, *(const char *const *)item);
		write_value(out, field, item + oci_layout_value_offset(field));
	}
	container_end(out, keyed ? "}" : "]");
}

void oci_write_document(struct oci_writer *out, const struct oci_schema *schema, const void *document)
{
	oci_write_begin_object(out);
	for (size_t i = 0; i < schema->count; i++) {
		const struct oci_field *field = &schema->fields[i];
		const char *member = (const char *)document + field->offset;
		bool absent = is_absent(field, member);
		if (absent && !field->always && !field->required)
			continue;

		oci_write_key(out, field->key);
		if (field->shape == OCI_SHAPE_LIST || field->shape == OCI_SHAPE_MAP)
			write_items(out, field, oci_layout_get_list(member));
		else if (absent && field->shape == OCI_SHAPE_OPTIONAL)
			oci_write_null(out);
		else
			write_value(out, field, member + oci_layout_value_offset(field));
	}
	oci_write_end_object(out);
}
/* NOLINTEND(misc-no-recursion) */

struct oci_text oci_write(struct oci_arena *arena, const struct oci_schema *schema, const void *document,
			  enum oci_style style)
{
	struct oci_writer out = { .arena = arena, .style = style };
	oci_write_document(&out, schema, document);
	return oci_writer_text(&out);
}
