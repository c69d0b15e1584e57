/* Writing and then reading returns a document unchanged. Documents are drawn from the schemas, by seed. */
#include "tests/unit/support.h"

#include <string.h>

#include "libocispec/features.h"
#include "libocispec/keys.h"
#include "libocispec/layout.h"
#include "libocispec/state.h"

enum { SEEDS = 400 };

static const struct oci_schema *const schemas[] = {
	&oci_config_schema,
	&oci_process_schema,
	&oci_resources_schema,
	&oci_state_schema,
	&oci_process_state_schema,
	&oci_features_schema,
	NULL,
};

struct source {
	struct oci_arena *arena;
	uint64_t state;
};

/* A linear congruential generator, whose high bits are the good ones. */
static uint32_t draw(struct source *source, uint32_t bound)
{
	source->state = source->state * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(source->state >> 32) % bound;
}

static const char *draw_string(struct source *source)
{
	static const char *const pieces[] = {
		"a",
		"Z",
		" ",
		"/",
		"\"",
		"\\",
		"\\u0000",
		"\n",
		"\x01",
		"\x7f",
		"\xc2\x85",
		"\xc3\xa9",
		"\xe2\x80\xa8",
		"\xef\xbb\xbf",
		"\xf4\x8f\xbf\xbf",
		"%s",
		"//",
		"null",
		",}",
	};
	const char *text = "";
	for (uint32_t n = draw(source, 5); n > 0; n--)
		text = oci_format(source->arena, "%s%s", text, pieces[draw(source, OCI_COUNT(pieces))]);
	return text;
}

/* Bytes that favour the ends of every integer range. */
static void draw_integer(struct source *source, unsigned char *bytes, size_t size)
{
	uint32_t form = draw(source, 3);
	for (size_t i = 0; i < size; i++)
		bytes[i] = (unsigned char)(form == 0 ? 0 : form == 1 ? 0xff : draw(source, 256));
	if (draw(source, 2))
		bytes[draw(source, 2) ? 0 : size - 1] ^= 0x80;
}

static bool is_list(const struct oci_field *field)
{
	return field->shape == OCI_SHAPE_LIST || field->shape == OCI_SHAPE_MAP;
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than the schema */
static void draw_object(struct source *source, const struct oci_schema *schema, char *object);

static void draw_value(struct source *source, const struct oci_field *field, char *item)
{
	void *value = item + oci_layout_value_offset(field);
	if (field->kind == OCI_KIND_OBJECT)
		draw_object(source, field->schema, value);
	else if (field->kind == OCI_KIND_STRING)
		*(const char **)value = draw_string(source);
	else if (field->kind == OCI_KIND_BOOL)
		*(bool *)value = draw(source, 2);
	else
		draw_integer(source, value, oci_layout_item_size(field));
}

static void draw_list(struct source *source, const struct oci_field *field, char *member)
{
	size_t size = oci_layout_item_size(field);
	struct oci_any_list list = { .count = draw(source, 4) };
	list.items = oci_alloc(source->arena, list.count, size);
	for (size_t i = 0; i < list.count; i++) {
		char *item = list.items + i * size;
		draw_value(source, field, item);
		if (field->shape == OCI_SHAPE_MAP)
			*(const char **)item = oci_format(source->arena, "%zu%s", i, draw_string(source));
	}
	oci_layout_set_list(member, list);
}

static void draw_object(struct source *source, const struct oci_schema *schema, char *object)
{
	if (schema->has_set)
		*(bool *)object = true;
	for (size_t i = 0; i < schema->count; i++) {
		const struct oci_field *field = &schema->fields[i];
		char *member = object + field->offset;
		if (!field->required && !field->always && draw(source, 4) == 0)
			continue;
		if (field->shape == OCI_SHAPE_OPTIONAL)
			*(bool *)member = true;
		if (is_list(field))
			draw_list(source, field, member);
		else
			draw_value(source, field, member);
	}
}

static bool same_string(const void *a, const void *b)
{
	const char *left = *(const char *const *)a;
	const char *right = *(const char *const *)b;
	return left && right ? strcmp(left, right) == 0 : left == right;
}

static bool same_object(const struct oci_schema *schema, const char *a, const char *b);

static bool same_value(const struct oci_field *field, const char *a, const char *b)
{
	size_t offset = oci_layout_value_offset(field);
	if (field->shape == OCI_SHAPE_MAP && !same_string(a, b))
		return false;
	if (field->kind == OCI_KIND_OBJECT)
		return same_object(field->schema, a, b);
	if (field->kind == OCI_KIND_STRING)
		return same_string(a + offset, b + offset);
	return memcmp(a, b, offset + oci_layout_item_size(field)) == 0;
}

static bool same_list(const struct oci_field *field, struct oci_any_list a, struct oci_any_list b)
{
	size_t size = oci_layout_item_size(field);
	if (!a.items || !b.items)
		return a.items == b.items;
	bool same = a.count == b.count;
	for (size_t i = 0; same && i < a.count; i++)
		same = same_value(field, a.items + i * size, b.items + i * size);
	return same;
}

static bool same_object(const struct oci_schema *schema, const char *a, const char *b)
{
	bool same = !schema->has_set || *a == *b;
	for (size_t i = 0; same && i < schema->count; i++) {
		const struct oci_field *field = &schema->fields[i];
		const char *left = a + field->offset;
		const char *right = b + field->offset;
		same = is_list(field)
			       ? same_list(field, oci_layout_get_list(left), oci_layout_get_list(right))
			       : same_value(field, left, right);
	}
	return same;
}

static void check_table(const struct oci_schema *schema)
{
	for (size_t i = 0; i < schema->count; i++) {
		const struct oci_field *field = &schema->fields[i];
		assert_ptr_equal(oci_key_find(schema, field->key), field);
		for (size_t j = 0; j < i; j++)
			assert_int_not_equal(schema->fields[j].offset, field->offset);
		if (field->schema)
			check_table(field->schema);
	}
}
/* NOLINTEND(misc-no-recursion) */

static void check_round_trip(const struct oci_schema *schema, unsigned seed)
{
	scoped_arena arena = { 0 };
	char *before = oci_alloc(&arena, 1, schema->size);
	char *after = oci_alloc(&arena, 1, schema->size);
	draw_object(&(struct source){ &arena, seed }, schema, before);

	struct oci_text text = oci_write(&arena, schema, before, seed % 2 ? OCI_COMPACT : OCI_INDENTED);
	assert_int_equal(strlen(text.bytes), text.length);
	struct oci_error error;
	if (oci_read(&arena, schema, text, after, NULL, &error) < 0)
		fail_msg("seed %u: %s: %s, in %s", seed, error.path, error.message, text.bytes);
	if (!same_object(schema, before, after))
		fail_msg("seed %u: read back differently: %s", seed, text.bytes);
}

static void documents_come_back_unchanged(void **state)
{
	(void)state;
	for (size_t i = 0; schemas[i]; i++)
		for (unsigned seed = 0; seed < SEEDS; seed++)
			check_round_trip(schemas[i], seed);
}

/* A slip in a table would otherwise come back unchanged too. */
static void no_two_fields_share_a_key_or_a_member(void **state)
{
	(void)state;
	for (size_t i = 0; schemas[i]; i++)
		check_table(schemas[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(documents_come_back_unchanged),
		cmocka_unit_test(no_two_fields_share_a_key_or_a_member),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
