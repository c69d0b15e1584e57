#include "libocispec/member.h"

#include <string.h>

#include "libocispec/layout.h"

static const struct oci_field *find_field(const struct oci_schema *schema, const char *key, size_t length)
{
	for (size_t i = 0; i < schema->count; i++)
		if (strncmp(schema->fields[i].key, key, length) == 0 && !schema->fields[i].key[length])
			return &schema->fields[i];
	return NULL;
}

struct oci_member oci_member_find(const struct oci_schema *schema, void *document, const char *path)
{
	for (;;) {
		size_t length = strcspn(path, ".");
		const struct oci_field *field = find_field(schema, path, length);
		if (!field)
			return (struct oci_member){ 0 };
		document = (char *)document + field->offset;
		if (!path[length])
			return (struct oci_member){ field, document };
		if (field->kind != OCI_KIND_OBJECT || field->shape != OCI_SHAPE_PLAIN)
			return (struct oci_member){ 0 };
		schema = field->schema;
		path += length + 1;
	}
}

static bool has_items(const struct oci_field *field)
{
	return field->shape == OCI_SHAPE_LIST || field->shape == OCI_SHAPE_MAP;
}

void oci_member_clear(struct oci_member member)
{
	if (has_items(member.field))
		oci_layout_set_list(member.value, (struct oci_any_list){ 0 });
	else
		memset(member.value, 0,
		       oci_layout_value_offset(member.field) + oci_layout_item_size(member.field));
}

size_t oci_member_count(struct oci_member member)
{
	return has_items(member.field) ? oci_layout_get_list(member.value).count : 0;
}

void oci_member_remove(struct oci_arena *arena, struct oci_member member, size_t first, size_t count)
{
	if (!count)
		return;
	struct oci_any_list old = oci_layout_get_list(member.value);
	size_t size = oci_layout_item_size(member.field);
	size_t kept = old.count - count;

	/* The spare item is the null pointer that ends a list of strings. */
	char *items = oci_alloc(arena, kept + 1, size);
	memcpy(items, old.items, first * size);
	memcpy(items + first * size, old.items + (first + count) * size, (kept - first) * size);
	oci_layout_set_list(member.value, (struct oci_any_list){ items, kept });
}
