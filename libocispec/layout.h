/* Where the values of a field lie in memory, for code that walks a schema. */
#pragma once

#include "libocispec/schema.h"

/* Any OCI_LIST. It is copied in and out, as the member's own pointer type is not known. */
struct oci_any_list OCI_LIST(char);
struct oci_any_list oci_layout_get_list(const void *member);
void oci_layout_set_list(void *member, struct oci_any_list list);

/* The size of a plain member, or of one item of a list or map. */
size_t oci_layout_item_size(const struct oci_field *field);

/* Where the value starts in an optional member, or in one item of a list or map. */
size_t oci_layout_value_offset(const struct oci_field *field);
