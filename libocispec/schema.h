/*
 * Tables that tie a struct's members to JSON keys, for oci_read and oci_write. Keys are written in the
 * table's order, and absent or zero members are left out.
 *
 *	struct limit {
 *		const char *name;
 *		uint64_t max;
 *	};
 *	struct profile {
 *		uint32_t version;
 *		struct oci_process process;
 *		struct OCI_LIST(struct limit) limits;
 *	};
 *
 *	static const struct oci_field limit_fields[] = {
 *		{ "name", OCI_VALUE(struct limit, name), .required = true },
 *		{ "max", OCI_VALUE(struct limit, max), .always = true },
 *	};
 *	static const struct oci_schema limit_schema = OCI_SCHEMA(struct limit, limit_fields);
 *
 *	static const struct oci_field profile_fields[] = {
 *		{ "version", OCI_VALUE(struct profile, version), .required = true },
 *		{ "process", OCI_OBJECT(struct profile, process, oci_process_schema) },
 *		{ "limits", OCI_OBJECT_LIST(struct profile, limits, limit_schema) },
 *	};
 *	const struct oci_schema profile_schema = OCI_SCHEMA(struct profile, profile_fields);
 */
#pragma once

#include "libocispec/types.h"

enum { OCI_MAX_FIELDS = 64 };

/* What one value is. */
enum oci_kind {
	OCI_KIND_BOOL,
	OCI_KIND_U16,
	OCI_KIND_I32,
	OCI_KIND_U32,
	OCI_KIND_I64,
	OCI_KIND_U64,
	OCI_KIND_DOUBLE,
	OCI_KIND_STRING,
	OCI_KIND_OBJECT,
};

/* How a member holds its values: see types.h. */
enum oci_shape { OCI_SHAPE_PLAIN, OCI_SHAPE_OPTIONAL, OCI_SHAPE_LIST, OCI_SHAPE_MAP };

struct oci_field {
	const char *key; /* ASCII */
	size_t offset;
	enum oci_kind kind;
	enum oci_shape shape;
	const struct oci_schema *schema; /* of an object */
	bool required;                   /* reading fails without it; implies always */
	bool always;                     /* written even if zero or absent: as 0, false, "", [], {} or null */
};

struct oci_schema {
	const struct oci_field *fields; /* with none, the object's contents are skipped */
	size_t count;
	size_t size;
	bool has_set; /* the struct starts with `bool set`; one that does not is always written */
};

#define OCI_MEMBER(type, member) (((type *)0)->member)

/* clang-format off */
/* A member of any type in types.h, or a bool, fixed-width integer, double or string. */
#define OCI_VALUE(type, member) \
	.offset = offsetof(type, member), \
	.kind = _Generic(OCI_MEMBER(type, member), \
		bool: OCI_KIND_BOOL, struct oci_bool: OCI_KIND_BOOL, \
		uint16_t: OCI_KIND_U16, struct oci_u16: OCI_KIND_U16, \
		int32_t: OCI_KIND_I32, struct oci_i32: OCI_KIND_I32, \
		uint32_t: OCI_KIND_U32, struct oci_u32: OCI_KIND_U32, struct oci_u32s: OCI_KIND_U32, \
		int64_t: OCI_KIND_I64, struct oci_i64: OCI_KIND_I64, \
		uint64_t: OCI_KIND_U64, struct oci_u64: OCI_KIND_U64, struct oci_u64s: OCI_KIND_U64, \
		double: OCI_KIND_DOUBLE, struct oci_double: OCI_KIND_DOUBLE, \
		const char *: OCI_KIND_STRING, struct oci_strings: OCI_KIND_STRING, \
		struct oci_map: OCI_KIND_STRING), \
	.shape = _Generic(OCI_MEMBER(type, member), \
		struct oci_bool: OCI_SHAPE_OPTIONAL, struct oci_u16: OCI_SHAPE_OPTIONAL, \
		struct oci_i32: OCI_SHAPE_OPTIONAL, struct oci_u32: OCI_SHAPE_OPTIONAL, \
		struct oci_i64: OCI_SHAPE_OPTIONAL, struct oci_u64: OCI_SHAPE_OPTIONAL, \
		struct oci_double: OCI_SHAPE_OPTIONAL, \
		struct oci_u32s: OCI_SHAPE_LIST, struct oci_u64s: OCI_SHAPE_LIST, \
		struct oci_strings: OCI_SHAPE_LIST, \
		struct oci_map: OCI_SHAPE_MAP, \
		default: OCI_SHAPE_PLAIN)
/* clang-format on */

/* A nested struct. */
#define OCI_OBJECT(type, member, of) \
	.offset = offsetof(type, member), .kind = OCI_KIND_OBJECT, .shape = OCI_SHAPE_PLAIN, .schema = &(of)

/* An OCI_LIST of structs, for a JSON array. */
#define OCI_OBJECT_LIST(type, member, of) \
	.offset = offsetof(type, member.items), /* NOLINT(bugprone-macro-parentheses): a designator */ \
		.kind = OCI_KIND_OBJECT, .shape = OCI_SHAPE_LIST, .schema = &(of)

/* An OCI_LIST of structs that start with `const char *key`, for a JSON object with free keys. */
#define OCI_OBJECT_MAP(type, member, of) \
	.offset = offsetof(type, member.items), /* NOLINT(bugprone-macro-parentheses): a designator */ \
		.kind = OCI_KIND_OBJECT, .shape = OCI_SHAPE_MAP, .schema = &(of)

/* Yields value if condition holds, and otherwise does not compile. */
#define OCI_PROVIDED(condition, value) (sizeof(char[(condition) ? 1 : -1]) * (value))
#define OCI_COUNT(table) (sizeof(table) / sizeof(*(table)))
#define OCI_TABLE(type, table) \
	.fields = (table), .count = OCI_PROVIDED(OCI_COUNT(table) <= OCI_MAX_FIELDS, OCI_COUNT(table)), \
	.size = sizeof(type)

/* clang-format off */
#define OCI_SCHEMA(type, table) { OCI_TABLE(type, table) }

/* For a struct that starts with `bool set`. */
#define OCI_OPTIONAL_SCHEMA(type, table) \
	{ OCI_TABLE(type, table), .has_set = OCI_PROVIDED(offsetof(type, set) == 0, 1) != 0 }
/* clang-format on */
