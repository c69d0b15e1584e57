/*
 * Fills a typed document from a tree of JSON values. Each bind function returns whether it has stored a
 * value.
 */
#include "libocispec/document.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libocispec/keys.h"
#include "libocispec/layout.h"
#include "libocispec/list.h"
#include "libocispec/tree.h"
#include "libocispec/unicode.h"

struct reader {
	struct oci_arena *arena;
	struct oci_observer observer;
	struct oci_error *error;
	bool failed;
};

static const struct range {
	int64_t min;
	uint64_t max;
} ranges[] = {
	[OCI_KIND_U16] = { 0, UINT16_MAX }, [OCI_KIND_I32] = { INT32_MIN, INT32_MAX },
	[OCI_KIND_U32] = { 0, UINT32_MAX }, [OCI_KIND_I64] = { INT64_MIN, INT64_MAX },
	[OCI_KIND_U64] = { 0, UINT64_MAX },
};

static const char *const flaws[] = {
	[OCI_FLAW_NUL] = "holds a NUL character (\\u0000)",
	[OCI_FLAW_ENCODING] = "is not valid UTF-8",
	[OCI_FLAW_SURROGATE] = "holds half of a surrogate pair (\\ud800 to \\udfff)",
};

static bool reader_stopped(const struct reader *r)
{
	return r->failed && !r->observer.wrong_value;
}

static void report_error(struct reader *r, const struct oci_error *error)
{
	if (!r->failed)
		*r->error = *error;
	r->failed = true;
	if (r->observer.wrong_value)
		r->observer.wrong_value(r->observer.context, error);
}

/* Each refuse function returns false, which is what a bind function returns when it stores nothing. */
static __attribute__((format(printf, 3, 4))) bool refuse(struct reader *r, const struct oci_path *path,
							 const char *format, ...)
{
	struct oci_error error = { 0 };
	oci_path_format(path, error.path, sizeof(error.path));
	va_list args;
	va_start(args, format);
	vsnprintf(error.message, sizeof(error.message), format, args);
	va_end(args);
	report_error(r, &error);
	return false;
}

static bool refuse_missing(struct reader *r, const struct oci_path *path, bool is_null)
{
	struct oci_error error = { .missing = true };
	oci_path_format(path, error.path, sizeof(error.path));
	snprintf(error.message, sizeof(error.message), "required, but %s", is_null ? "null" : "missing");
	report_error(r, &error);
	return false;
}

/* Whether path is the environment of a process or a hook, or an entry in it. No message may quote those. */
static bool may_be_secret(const struct oci_path *path)
{
	if (path && !path->key)
		path = path->parent;
	return path && path->key && strcmp(path->key, "env") == 0;
}

static bool refuse_node(struct reader *r, const struct oci_path *path, const struct oci_node *node,
			const char *expected)
{
	enum { LONGEST_NUMBER = 40 };
	static const char *const names[] = {
		[OCI_NODE_NULL] = "null",        [OCI_NODE_FALSE] = "false",
		[OCI_NODE_TRUE] = "true",        [OCI_NODE_ARRAY] = "an array",
		[OCI_NODE_OBJECT] = "an object", [OCI_NODE_STRING] = "a string",
		[OCI_NODE_NUMBER] = "a number",
	};

	char quoted[OCI_QUOTE_SIZE];
	if (node->type == OCI_NODE_STRING && !may_be_secret(path))
		return refuse(r, path, "expected %s, found the string %s", expected,
			      oci_unicode_quote(node->text, strlen(node->text), quoted));
	if (node->type == OCI_NODE_NUMBER && !may_be_secret(path))
		return refuse(r, path, "expected %s, found %.*s%s", expected, LONGEST_NUMBER, node->text,
			      strlen(node->text) > LONGEST_NUMBER ? "..." : "");
	return refuse(r, path, "expected %s, found %s", expected, names[node->type]);
}

/* Stores the number in two's complement. Like Go's decoder, it takes neither 1.0 nor 1e3 for an integer. */
static bool integer_parse(const char *text, struct range range, uint64_t *bits)
{
	bool negative = *text == '-';
	char *end = NULL;
	errno = 0;
	uint64_t magnitude = strtoull(text + negative, &end, 10);
	*bits = negative ? -magnitude : magnitude;
	return !errno && !*end && magnitude <= (negative ? -(uint64_t)range.min : range.max);
}

static bool bind_integer(struct reader *r, const struct oci_path *path, const struct oci_node *node,
			 enum oci_kind kind, void *value)
{
	uint64_t bits = 0;
	if (node->type != OCI_NODE_NUMBER || !integer_parse(node->text, ranges[kind], &bits)) {
		char expected[80];
		snprintf(expected, sizeof(expected), "an integer from %" PRId64 " to %" PRIu64,
			 ranges[kind].min, ranges[kind].max);
		return refuse_node(r, path, node, expected);
	}

	if (kind == OCI_KIND_U16)
		*(uint16_t *)value = (uint16_t)bits;
	else if (kind == OCI_KIND_I32 || kind == OCI_KIND_U32)
		*(uint32_t *)value = (uint32_t)bits;
	else
		*(uint64_t *)value = bits;
	return true;
}

static bool bind_double(struct reader *r, const struct oci_path *path, const struct oci_node *node,
			double *value)
{
	if (node->type != OCI_NODE_NUMBER)
		return refuse_node(r, path, node, "a number");
	double number = strtod(node->text, NULL);
	if (!isfinite(number))
		return refuse_node(r, path, node, "a smaller number");
	*value = number;
	return true;
}

static bool bind_bool(struct reader *r, const struct oci_path *path, const struct oci_node *node, bool *value)
{
	if (node->type != OCI_NODE_TRUE && node->type != OCI_NODE_FALSE)
		return refuse_node(r, path, node, "true or false");
	*value = node->type == OCI_NODE_TRUE;
	return true;
}

static bool bind_string(struct reader *r, const struct oci_path *path, const struct oci_node *node,
			const char **value)
{
	if (node->type != OCI_NODE_STRING)
		return refuse_node(r, path, node, "a string");
	if (node->flaw)
		return refuse(r, path, "the string %s", flaws[node->flaw]);
	*value = node->text;
	return true;
}

static bool check_key(struct reader *r, const struct oci_path *parent, const struct oci_node *member)
{
	if (!member->key_flaw)
		return true;
	return refuse(r, &(struct oci_path){ parent, member->key }, "the key %s", flaws[member->key_flaw]);
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Finds duplicate keys by sorting. A hash table would let a hostile choice of keys drive up the cost. */
static bool check_unique(struct reader *r, const struct oci_path *path, const struct oci_node *map)
{
	struct oci_strings keys = { 0 };
	for (const struct oci_node *member = map->first; member; member = member->next)
		if (!member->key_flaw)
			list_add(r->arena, &keys, member->key);
	if (!keys.count)
		return true;
	qsort(keys.items, keys.count, sizeof(*keys.items), compare_keys);

	bool unique = true;
	for (size_t i = 1; i < keys.count && !reader_stopped(r); i++)
		if (strcmp(keys.items[i - 1], keys.items[i]) == 0)
			unique = refuse(r, &(struct oci_path){ path, keys.items[i] }, "duplicate key");
	return unique;
}

static void report_unknown(const struct reader *r, const struct oci_path *parent,
			   const struct oci_schema *schema, const char *key)
{
	if (!r->observer.unknown_key)
		return;
	char path[sizeof(r->error->path)];
	oci_path_format(&(struct oci_path){ parent, key }, path, sizeof(path));
	r->observer.unknown_key(r->observer.context, path, oci_key_closest(schema, key));
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than the document, which is capped */
static bool bind_object(struct reader *r, const struct oci_path *path, const struct oci_node *node,
			const struct oci_schema *schema, char *object);

static bool bind_value(struct reader *r, const struct oci_path *path, const struct oci_node *node,
		       const struct oci_field *field, void *value)
{
	switch (field->kind) {
	case OCI_KIND_OBJECT:
		return bind_object(r, path, node, field->schema, value);
	case OCI_KIND_STRING:
		return bind_string(r, path, node, value);
	case OCI_KIND_BOOL:
		return bind_bool(r, path, node, value);
	case OCI_KIND_DOUBLE:
		return bind_double(r, path, node, value);
	default:
		return bind_integer(r, path, node, field->kind, value);
	}
}

static bool bind_list(struct reader *r, const struct oci_path *path, const struct oci_node *node,
		      const struct oci_field *field, void *member)
{
	if (node->type != OCI_NODE_ARRAY)
		return refuse_node(r, path, node, "an array");

	/* The spare item is the null pointer that ends a list of strings. */
	size_t size = oci_layout_item_size(field);
	struct oci_any_list list = { oci_alloc(r->arena, node->count + (field->kind == OCI_KIND_STRING),
					       size) };
	bool whole = true;
	for (const struct oci_node *item = node->first; item && !reader_stopped(r); item = item->next) {
		struct oci_path step = { .parent = path, .index = list.count };
		whole &= bind_value(r, &step, item, field, list.items + list.count++ * size);
	}
	if (whole)
		oci_layout_set_list(member, list);
	return whole;
}

static bool bind_map(struct reader *r, const struct oci_path *path, const struct oci_node *node,
		     const struct oci_field *field, void *member)
{
	if (node->type != OCI_NODE_OBJECT)
		return refuse_node(r, path, node, "an object");

	size_t size = oci_layout_item_size(field);
	struct oci_any_list list = { oci_alloc(r->arena, node->count, size) };
	bool whole = check_unique(r, path, node);
	for (const struct oci_node *entry = node->first; entry && !reader_stopped(r); entry = entry->next) {
		whole &= check_key(r, path, entry);
		if (entry->type == OCI_NODE_NULL)
			continue;
		char *item = list.items + list.count++ * size;
		struct oci_path step = { path, entry->key };
		whole &= bind_value(r, &step, entry, field, item + oci_layout_value_offset(field));
		*(const char **)item = entry->key;
	}
	if (whole)
		oci_layout_set_list(member, list);
	return whole;
}

static bool bind_member(struct reader *r, const struct oci_path *path, const struct oci_node *node,
			const struct oci_field *field, char *member)
{
	switch (field->shape) {
	case OCI_SHAPE_LIST:
		return bind_list(r, path, node, field, member);
	case OCI_SHAPE_MAP:
		return bind_map(r, path, node, field, member);
	case OCI_SHAPE_OPTIONAL:
		*(bool *)member = bind_value(r, path, node, field, member + oci_layout_value_offset(field));
		return *(bool *)member;
	default:
		return bind_value(r, path, node, field, member);
	}
}

/* Parsers disagree on which of two values counts, so an admission check may have seen the other one. */
static void refuse_duplicate(struct reader *r, const struct oci_path *path, const char *first,
			     const char *second)
{
	if (strcmp(first, second) == 0)
		refuse(r, path, "duplicate key");
	else
		refuse(r, path, "duplicate key: \"%s\" and \"%s\" differ only in case", first, second);
}

static bool bind_object(struct reader *r, const struct oci_path *path, const struct oci_node *node,
			const struct oci_schema *schema, char *object)
{
	if (node->type != OCI_NODE_OBJECT)
		return refuse_node(r, path, node, "an object");

	const struct oci_node *given[OCI_MAX_FIELDS] = { 0 };
	bool whole = true;
	for (const struct oci_node *member = node->first; member && schema->count && !reader_stopped(r);
	     member = member->next) {
		if (!check_key(r, path, member))
			continue;
		const struct oci_field *field = oci_key_find(schema, member->key);
		if (!field) {
			report_unknown(r, path, schema, member->key);
			continue;
		}

		struct oci_path step = { path, field->key };
		const struct oci_node **first = &given[field - schema->fields];
		if (*first) {
			refuse_duplicate(r, &step, (*first)->key, member->key);
			continue;
		}
		*first = member;
		if (member->type == OCI_NODE_NULL)
			continue;
		bool stored = bind_member(r, &step, member, field, object + field->offset);
		if (!stored && field->required)
			whole = false;
	}

	for (size_t i = 0; i < schema->count && !reader_stopped(r); i++)
		if (schema->fields[i].required && (!given[i] || given[i]->type == OCI_NODE_NULL))
			whole = refuse_missing(r, &(struct oci_path){ path, schema->fields[i].key },
					       given[i]);

	if (!whole || reader_stopped(r)) {
		memset(object, 0, schema->size);
		return false;
	}
	if (schema->has_set)
		*(bool *)object = true;
	return true;
}
/* NOLINTEND(misc-no-recursion) */

int oci_read(struct oci_arena *arena, const struct oci_schema *schema, struct oci_text text, void *document,
	     const struct oci_observer *observer, struct oci_error *error)
{
	*error = (struct oci_error){ 0 };
	const struct oci_node *root = oci_tree_parse(arena, text, error);
	return root ? oci_read_tree(arena, schema, root, document, observer, error) : -1;
}

int oci_read_tree(struct oci_arena *arena, const struct oci_schema *schema, const struct oci_node *root,
		  void *document, const struct oci_observer *observer, struct oci_error *error)
{
	struct reader r = { .arena = arena, .error = error };
	if (observer)
		r.observer = *observer;
	bind_object(&r, NULL, root, schema, document);
	return r.failed ? -1 : 0;
}
