/*
 * The types that documents are built from. A zeroed value means "absent" throughout:
 *   string            null
 *   list, map         items is null (an empty one has items and a count of zero)
 *   optional number   set is false
 *   optional object   its first member, set, is false
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OCI_OPTIONAL(type) \
	{ \
		bool set; \
		type value; \
	}
struct oci_bool OCI_OPTIONAL(bool);
struct oci_u16 OCI_OPTIONAL(uint16_t);
struct oci_i32 OCI_OPTIONAL(int32_t);
struct oci_u32 OCI_OPTIONAL(uint32_t);
struct oci_i64 OCI_OPTIONAL(int64_t);
struct oci_u64 OCI_OPTIONAL(uint64_t);
struct oci_double OCI_OPTIONAL(double);

#define OCI_LIST(type) \
	{ \
		type *items; /* NOLINT(bugprone-macro-parentheses): a type */ \
		size_t count; \
		size_t room; /* how many items fit, once list_add (list.h) has moved them */ \
	}

/* When read from JSON, a null pointer follows the last item, as execve wants it. */
struct oci_strings OCI_LIST(const char *);
struct oci_u32s OCI_LIST(uint32_t);
struct oci_u64s OCI_LIST(uint64_t);

/* A JSON object with free keys is a list, in the document's order, of items that start with the key. */
struct oci_pair {
	const char *key;
	const char *value;
};
struct oci_map OCI_LIST(struct oci_pair);

/* Returns null if the key is not there. */
const char *oci_map_get(const struct oci_map *map, const char *key);

/*
 * The items of an OCI_LIST, which are const if the list is. That keeps loops from changing a constant plan.
 */
/* clang-format off */
#define items_of(list) \
	_Generic(&(list).count, \
		 const size_t *: (const __typeof__(*(list).items) *)(list).items, \
		 default: (list).items)
/* clang-format on */

/* Loops over an OCI_LIST, with item pointing at each item in turn. list is evaluated more than once. */
#define for_each(item, list) \
	for (__typeof__(items_of(list))(item) = (list).items; \
	     (item) && (item) != (list).items + (list).count; (item)++)
#define index_of(item, list) ((size_t)((item) - (list).items))
