/*
 * The only user of yajl, which finds tokens, checks their order and decodes escapes. Limits, numbers, the
 * validity of text and the wording of errors are ours, because yajl lets too much through.
 */
#include "libocispec/tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "libocispec/syntax.h"
#include "libocispec/unicode.h"

enum { STOP, GO_ON };
enum { NODE_BATCH = 64 };

struct level {
	struct oci_node *container;
	const struct oci_node **tail;
};

struct builder {
	struct oci_arena *arena;
	struct oci_text text;
	bool all_utf8; /* the whole text is valid, so no string needs checking */
	struct oci_error *error;
	yajl_handle parser;

	size_t accepted; /* where the last good token ends */
	const char *key; /* the key whose value comes next, or null */
	enum oci_flaw key_flaw;

	struct oci_node *batch;
	size_t values;
	const struct oci_node *root;
	struct level levels[OCI_MAX_DEPTH + 1]; /* the first one receives the root */
	size_t depth;
};

/* yajl does not check its allocations, so it gets the arena's, which cannot fail. */
union allocation {
	size_t size;
	max_align_t alignment;
};

static void *memory_take(void *arena, size_t size)
{
	union allocation *header = oci_alloc(arena, 1, sizeof(*header) + size);
	header->size = size;
	return header + 1;
}

static void *memory_resize(void *arena, void *old, size_t size)
{
	void *memory = memory_take(arena, size);
	if (old) {
		size_t old_size = ((union allocation *)old - 1)->size;
		memcpy(memory, old, old_size < size ? old_size : size);
	}
	return memory;
}

static void memory_leave(void *arena, void *memory)
{
	(void)arena;
	(void)memory;
}

static int token_accept(struct builder *b)
{
	b->accepted = yajl_get_bytes_consumed(b->parser);
	return GO_ON;
}

/* yajl turns half a surrogate pair into some other character, so look at the escapes as they were written. */
static bool has_lone_surrogate(const char *at, const char *end)
{
	bool open = false;
	while (at < end) {
		unsigned long unit = 0;
		if (at[0] == '\\' && at[1] == 'u') {
			const char digits[] = { at[2], at[3], at[4], at[5], '\0' };
			unit = strtoul(digits, NULL, 16);
			at += 6;
		} else {
			at += at[0] == '\\' ? 2 : 1;
		}
		if (open != (unit >= 0xdc00 && unit <= 0xdfff))
			return true;
		open = unit >= 0xd800 && unit <= 0xdbff;
	}
	return open;
}

static enum oci_flaw string_flaw(const struct builder *b, const char *decoded, size_t length)
{
	/*
	 * Only an escape can make these two flaws. For a string with none, yajl points into the text itself.
	 */
	if ((uintptr_t)decoded - (uintptr_t)b->text.bytes >= b->text.length) {
		if (has_lone_surrogate(b->text.bytes + b->accepted,
				       b->text.bytes + yajl_get_bytes_consumed(b->parser)))
			return OCI_FLAW_SURROGATE;
		if (memchr(decoded, '\0', length))
			return OCI_FLAW_NUL;
	}
	return b->all_utf8 || oci_unicode_valid(decoded, length) ? OCI_FLAW_NONE : OCI_FLAW_ENCODING;
}

static struct oci_node *node_add(struct builder *b, enum oci_node_type type)
{
	if (b->values == OCI_MAX_VALUES) {
		snprintf(b->error->message, sizeof(b->error->message),
			 "the file holds more than the limit of %d values", OCI_MAX_VALUES);
		return NULL;
	}
	if (b->values % NODE_BATCH == 0)
		b->batch = oci_new(b->arena, struct oci_node, NODE_BATCH);

	struct oci_node *node = &b->batch[b->values++ % NODE_BATCH];
	node->type = (uint8_t)type;
	node->key = b->key;
	node->key_flaw = (uint8_t)b->key_flaw;
	b->key = NULL;

	struct level *level = &b->levels[b->depth];
	*level->tail = node;
	level->tail = &node->next;
	if (level->container)
		level->container->count++;
	return node;
}

static int on_null(void *context)
{
	return node_add(context, OCI_NODE_NULL) ? token_accept(context) : STOP;
}

static int on_boolean(void *context, int value)
{
	return node_add(context, value ? OCI_NODE_TRUE : OCI_NODE_FALSE) ? token_accept(context) : STOP;
}

static int on_number(void *context, const char *text, size_t length)
{
	struct builder *b = context;
	struct oci_node *node = node_add(b, OCI_NODE_NUMBER);
	if (!node)
		return STOP;
	node->text = oci_copy(b->arena, text, length);
	return token_accept(b);
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
	struct builder *b = context;
	struct oci_node *node = node_add(b, OCI_NODE_STRING);
	if (!node)
		return STOP;
	node->text = oci_copy(b->arena, (const char *)text, length);
	node->flaw = (uint8_t)string_flaw(b, (const char *)text, length);
	return token_accept(b);
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
	struct builder *b = context;
	b->key = oci_copy(b->arena, (const char *)text, length);
	b->key_flaw = string_flaw(b, (const char *)text, length);
	return token_accept(b);
}

static int container_open(struct builder *b, enum oci_node_type type)
{
	if (b->depth == OCI_MAX_DEPTH) {
		oci_syntax_fail(b->text, yajl_get_bytes_consumed(b->parser) - 1, b->error,
				"nested deeper than the limit of %d levels", OCI_MAX_DEPTH);
		return STOP;
	}
	struct oci_node *node = node_add(b, type);
	if (!node)
		return STOP;
	b->levels[++b->depth] = (struct level){ node, &node->first };
	return token_accept(b);
}

static int on_object(void *context)
{
	return container_open(context, OCI_NODE_OBJECT);
}

static int on_array(void *context)
{
	return container_open(context, OCI_NODE_ARRAY);
}

/*
 * Stops yajl when the document closes. We check what follows, because yajl would overlook an unclosed string.
 */
static int on_close(void *context)
{
	struct builder *b = context;
	token_accept(b);
	return --b->depth ? GO_ON : STOP;
}

static const yajl_callbacks callbacks = {
	.yajl_null = on_null,
	.yajl_boolean = on_boolean,
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_start_map = on_object,
	.yajl_map_key = on_key,
	.yajl_end_map = on_close,
	.yajl_start_array = on_array,
	.yajl_end_array = on_close,
};

/* yajl takes \v and \f for white space. JSON allows them nowhere, so yajl gets only what comes before. */
static size_t usable_length(struct oci_text text)
{
	for (const char *forbidden = "\v\f"; *forbidden; forbidden++) {
		const char *found = memchr(text.bytes, *forbidden, text.length);
		if (found)
			text.length = (size_t)(found - text.bytes);
	}
	return text.length;
}

static enum oci_place builder_place(const struct builder *b)
{
	const struct oci_node *container = b->levels[b->depth].container;
	if (b->key)
		return OCI_AFTER_KEY;
	if (container->type == OCI_NODE_OBJECT)
		return container->count ? OCI_AFTER_MEMBER : OCI_OBJECT_START;
	return container->count ? OCI_AFTER_ITEM : OCI_ARRAY_START;
}

const struct oci_node *oci_tree_parse(struct oci_arena *arena, struct oci_text text, struct oci_error *error)
{
	if (oci_syntax_check_start(&text, error) < 0)
		return NULL;

	struct builder b = { .arena = arena, .text = text, .error = error };
	b.all_utf8 = oci_unicode_valid(text.bytes, text.length);
	b.levels[0].tail = &b.root;
	yajl_alloc_funcs memory = { memory_take, memory_resize, memory_leave, arena };
	b.parser = yajl_alloc(&callbacks, &memory, &b);
	yajl_config(b.parser, yajl_dont_validate_strings, 1);
	yajl_status status = yajl_parse(b.parser, (const unsigned char *)text.bytes, usable_length(text));
	yajl_free(b.parser);

	if (b.depth == 0)
		return oci_syntax_check_end(text, b.accepted, error) < 0 ? NULL : b.root;
	if (status != yajl_status_client_canceled)
		oci_syntax_explain(text, b.accepted, builder_place(&b), error);
	return NULL;
}
