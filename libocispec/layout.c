#include "libocispec/layout.h"

#include <string.h>

static const struct {
	uint8_t size, optional_offset;
} scalars[] = {
	[OCI_KIND_BOOL] = { sizeof(bool), offsetof(struct oci_bool, value) },
	[OCI_KIND_U16] = { sizeof(uint16_t), offsetof(struct oci_u16, value) },
	[OCI_KIND_I32] = { sizeof(int32_t), offsetof(struct oci_i32, value) },
	[OCI_KIND_U32] = { sizeof(uint32_t), offsetof(struct oci_u32, value) },
	[OCI_KIND_I64] = { sizeof(int64_t), offsetof(struct oci_i64, value) },
	[OCI_KIND_U64] = { sizeof(uint64_t), offsetof(struct oci_u64, value) },
	[OCI_KIND_DOUBLE] = { sizeof(double), offsetof(struct oci_double, value) },
	[OCI_KIND_STRING] = { sizeof(const char *), 0 },
};

struct oci_any_list oci_layout_get_list(const void *member)
{
	struct oci_any_list list;
	memcpy(&list, member, sizeof(list));
	return list;
}

void oci_layout_set_list(void *member, struct oci_any_list list)
{
	memcpy(member, &list, sizeof(list));
}

size_t oci_layout_item_size(const struct oci_field *field)
{
	if (field->kind == OCI_KIND_OBJECT)
		return field->schema->size;
	return field->shape == OCI_SHAPE_MAP ? sizeof(struct oci_pair) : scalars[field->kind].size;
}

size_t oci_layout_value_offset(const struct oci_field *field)
{
	if (field->shape == OCI_SHAPE_OPTIONAL)
		return scalars[field->kind].optional_offset;
	if (field->shape == OCI_SHAPE_MAP && field->kind == OCI_KIND_STRING)
		return offsetof(struct oci_pair, value);
	return 0;
}
