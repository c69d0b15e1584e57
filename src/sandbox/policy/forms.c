#include "sandbox/policy/forms.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libocispec/keys.h"
#include "sandbox/options.h"

/* Gives an array or an object a copy of its children that may be changed, and returns that. */
static struct oci_node *copy_children(struct oci_arena *arena, struct oci_node *parent)
{
	struct oci_node *copies = oci_new(arena, struct oci_node, parent->count);
	struct oci_node *copy = copies;
	for (const struct oci_node *child = parent->first; child; child = child->next, copy++) {
		*copy = *child;
		copy->next = child->next ? copy + 1 : NULL;
	}
	parent->first = parent->count ? copies : NULL;
	return copies;
}

/* Programs that write JSON may put 1e-05 for a small number, and 1024.0 for a whole one. */
static const char *spell_number(struct oci_arena *arena, const char *number)
{
	if (!strpbrk(number, ".eE"))
		return number;
	const char *text = oci_format(arena, "%.9f", strtod(number, NULL));
	size_t length = strlen(text);
	while (text[length - 1] == '0')
		length--;
	return oci_copy(arena, text, text[length - 1] == '.' ? length - 1 : length);
}

static void unify_number(struct oci_arena *arena, struct oci_node *node, const char *unit)
{
	if (node->type != OCI_NODE_NUMBER)
		return;
	node->type = OCI_NODE_STRING;
	node->text = oci_format(arena, "%s%s", spell_number(arena, node->text), unit);
}

static void unify_numbers(struct oci_arena *arena, struct oci_node *node, const struct sandbox_option *option)
{
	if (option->setting.shape == OCI_SHAPE_PLAIN) {
		unify_number(arena, node, option->type->number_unit);
	} else if (node->type == OCI_NODE_ARRAY) {
		struct oci_node *items = copy_children(arena, node);
		for (uint32_t i = 0; i < node->count; i++)
			unify_number(arena, &items[i], option->type->number_unit);
	}
}

/* The value may be a secret, so no message quotes it. */
static int refuse_variable(const struct oci_node *variable, const char *message, struct oci_error *error)
{
	const struct oci_path path = { &(struct oci_path){ .key = "env" }, variable->key };
	oci_path_format(&path, error->path, sizeof(error->path));
	snprintf(error->message, sizeof(error->message), "%s", message);
	return -1;
}

static int unify_variable(struct oci_arena *arena, struct oci_node *variable, struct oci_error *error)
{
	if (strchr(variable->key, '='))
		return refuse_variable(variable, "the name of a variable may not hold \"=\"", error);
	if (variable->type == OCI_NODE_TRUE)
		variable->text = variable->key;
	else if (variable->type == OCI_NODE_STRING)
		variable->text = oci_format(arena, "%s=%s", variable->key, variable->text);
	else
		return refuse_variable(variable, "expected a string, or true to pass on the caller's", error);
	variable->type = OCI_NODE_STRING;
	return 0;
}

/* Reading the object as a map refuses a name that comes twice, and text that is not UTF-8. */
static int check_variables(struct oci_arena *arena, struct oci_node env, struct oci_error *error)
{
	struct document {
		struct oci_map env;
	} document = { 0 };
	static const struct oci_field fields[] = { { "env", OCI_VALUE(struct document, env) } };
	static const struct oci_schema schema = OCI_SCHEMA(struct document, fields);
	env.next = NULL;
	const struct oci_node alone = { .type = OCI_NODE_OBJECT, .first = &env, .count = 1 };
	return oci_read_tree(arena, &schema, &alone, &document, NULL, error);
}

static int unify_variables(struct oci_arena *arena, struct oci_node *env, struct oci_error *error)
{
	if (env->type != OCI_NODE_OBJECT)
		return 0;
	struct oci_node *variables = copy_children(arena, env);
	for (uint32_t i = 0; i < env->count; i++)
		if (unify_variable(arena, &variables[i], error) < 0)
			return -1;
	if (check_variables(arena, *env, error) < 0)
		return -1;
	env->type = OCI_NODE_ARRAY;
	return 0;
}

/* A request may give one name where it could give a list. */
static void unify_names(struct oci_arena *arena, struct oci_node *member)
{
	bool takes_names = strcmp(member->key, "preset") == 0 || strcmp(member->key, "policy") == 0;
	if (!takes_names || member->type != OCI_NODE_STRING)
		return;
	struct oci_node *name = oci_new(arena, struct oci_node, 1);
	*name = (struct oci_node){ .text = member->text, .type = OCI_NODE_STRING, .flaw = member->flaw };
	member->type = OCI_NODE_ARRAY;
	member->flaw = OCI_FLAW_NONE;
	member->first = name;
	member->count = 1;
}

const struct oci_node *policy_unify_counts(struct oci_arena *arena, const struct oci_node *policy)
{
	struct oci_node *copy = oci_new(arena, struct oci_node, 1);
	*copy = *policy;
	struct oci_node *members = copy_children(arena, copy);
	for (struct oci_node *member = members; member < members + copy->count; member++) {
		if (member->type != OCI_NODE_NUMBER)
			continue;
		double value = strtod(member->text, NULL);
		if (value >= 0 && value <= UINT32_MAX && value == (double)(uint32_t)value)
			member->text = oci_format(arena, "%" PRIu32, (uint32_t)value);
	}
	return copy;
}

const struct oci_node *policy_unify_forms(struct oci_arena *arena, const struct oci_node *policy,
					  struct oci_error *error)
{
	struct oci_node *copy = oci_new(arena, struct oci_node, 1);
	*copy = *policy;
	struct oci_node *members = copy_children(arena, copy);
	for (struct oci_node *member = members; member < members + copy->count; member++) {
		const struct sandbox_option *option = sandbox_option_find(member->key);
		unify_names(arena, member);
		if (!option || option->setting.kind != OCI_KIND_STRING)
			continue;
		if (option->type->number_unit)
			unify_numbers(arena, member, option);
		if (option->type == &sandbox_type_variable && unify_variables(arena, member, error) < 0)
			return NULL;
	}
	return copy;
}
