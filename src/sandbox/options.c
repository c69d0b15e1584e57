#include "sandbox/options.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "config/process/scheduling.h"
#include "libocispec/list.h"
#include "sandbox/desk/expectation.h"
#include "sys/text/number.h"
#include "sys/text/units.h"

/* The kernel's ceiling of 2^22, less one for the tiny init. */
#define MOST_PIDS 4194303
#define QUOTE(number) #number
#define TEXT_OF(macro) QUOTE(macro)

enum { LEAST_MEMORY = 1 << 20 };

static int parse_name(const struct name *names, struct sandbox_value *value, struct error *err)
{
	const struct name *found = names_convert(names, value->text, err, "%s", value->key);
	if (!found)
		return -1;
	value->number = found->value;
	return 0;
}

static int parse_network(struct sandbox_value *value, struct error *err)
{
	static const struct name names[] = { { "none", NETWORK_NONE }, { "host", NETWORK_HOST }, { 0 } };
	if (parse_name(names, value, err) == 0)
		return 0;
	if (strchr(value->text, '.'))
		suggest(err, "to let it reach one host, use --allow");
	return -1;
}

const struct name sandbox_isolations[] = {
	{ "emulated", ISOLATION_EMULATED },
	{ "namespaces", ISOLATION_NAMESPACES },
	{ "user-kernel", ISOLATION_USER_KERNEL },
	{ "hardware", ISOLATION_HARDWARE },
	{ 0 },
};

static int parse_isolation(struct sandbox_value *value, struct error *err)
{
	return parse_name(sandbox_isolations + 1, value, err); /* Nobody can require the first. */
}

static int parse_backend(struct sandbox_value *value, struct error *err)
{
	static const struct name names[] = {
		{ "namespaces", BACKEND_NAMESPACES },
		{ "gvisor", BACKEND_GVISOR },
		{ "microvm", BACKEND_MICROVM },
		{ "microvm-emulated", BACKEND_EMULATED },
		{ 0 },
	};
	return parse_name(names, value, err);
}

const struct name sandbox_permits[] = {
	{ "debugging", PERMIT_DEBUGGING },
	{ "namespaces", PERMIT_NAMESPACES },
	{ 0 },
};

static int parse_permit(struct sandbox_value *value, struct error *err)
{
	return parse_name(sandbox_permits, value, err);
}

static int parse_expectation(struct sandbox_value *value, struct error *err)
{
	return expectation_parse(value->text, &(struct expectation){ 0 }, err);
}

static int parse_variable(struct sandbox_value *value, struct error *err)
{
	if (!*value->text || *value->text == '=')
		return fail(err, ERROR_MISSING_VALUE, "the variable's name is missing");
	return 0;
}

static int refuse_text(const struct sandbox_value *value, struct error *err)
{
	return fail(err, ERROR_INVALID_VALUE, "invalid value \"%s\"", value->text);
}

static int parse_duration(struct sandbox_value *value, struct error *err)
{
	if (!units_parse_duration(value->text, &value->number) || value->number == 0)
		return refuse_text(value, err);
	return 0;
}

static int parse_size(struct sandbox_value *value, struct error *err)
{
	return units_parse_size(value->text, &value->number) ? 0 : refuse_text(value, err);
}

static int parse_memory(struct sandbox_value *value, struct error *err)
{
	if (!units_parse_size(value->text, &value->number) || value->number < LEAST_MEMORY)
		return refuse_text(value, err);
	return 0;
}

static int parse_pids(struct sandbox_value *value, struct error *err)
{
	if (value->number == 0 || value->number > MOST_PIDS)
		return fail(err, ERROR_INVALID_VALUE, "expected 1 to %d", MOST_PIDS);
	return 0;
}

/* Beside the three streams, the dynamic loader needs one descriptor to start a program. */
static int parse_open_files(struct sandbox_value *value, struct error *err)
{
	if (value->number < 4 || value->number > INT_MAX)
		return fail(err, ERROR_INVALID_VALUE, "expected 4 to %d", INT_MAX);
	return 0;
}

static int parse_cpus(struct sandbox_value *value, struct error *err)
{
	unsigned long mask[MAX_CPUS / LONG_BIT] = { 0 };
	return number_parse_list(value->text, mask, MAX_CPUS) ? 0 : refuse_text(value, err);
}

static int parse_descriptor(struct sandbox_value *value, struct error *err)
{
	if (!number_parse(value->text, INT_MAX, &value->number) || value->number < 3)
		return refuse_text(value, err);
	return 0;
}

const struct sandbox_type sandbox_type_plain = { 0 };
const struct sandbox_type sandbox_type_variable = {
	.parse = parse_variable,
	.form_remedy = "write it like {\"MODE\": \"strict\", \"LANG\": true}",
};
const struct sandbox_type sandbox_type_network = {
	.parse = parse_network,
	.form_remedy = "write \"none\" or \"host\", or list the hosts that it needs in \"allow\"",
};
const struct sandbox_type sandbox_type_isolation = { .parse = parse_isolation };
const struct sandbox_type sandbox_type_backend = { .parse = parse_backend };
const struct sandbox_type sandbox_type_expectation = { .parse = parse_expectation };
const struct sandbox_type sandbox_type_permit = { .parse = parse_permit };
const struct sandbox_type sandbox_type_duration = {
	.parse = parse_duration,
	.remedy = "give a duration greater than 0 with its unit, such as 100ms, 0.5s or 1m30s",
	.form_remedy = "give a number of seconds, or a string such as \"100ms\"",
	.number_unit = "s",
};
const struct sandbox_type sandbox_type_size = {
	.parse = parse_size,
	.remedy = "give a size, such as 64M or 1.5G",
	.form_remedy = "give a number of bytes, or a string such as \"64M\"",
	.number_unit = "",
};
const struct sandbox_type sandbox_type_memory = {
	.parse = parse_memory,
	.remedy = "give a size of at least 1M, such as 64M or 1.5G",
	.form_remedy = "give a number of bytes, or a string such as \"64M\"",
	.number_unit = "",
};
const struct sandbox_type sandbox_type_pids = {
	.parse = parse_pids,
	.form_remedy = "give a whole number from 1 to " TEXT_OF(MOST_PIDS),
};
const struct sandbox_type sandbox_type_open_files = {
	.parse = parse_open_files,
	.form_remedy = "give a whole number, such as 1024",
};
const struct sandbox_type sandbox_type_descriptor = {
	.parse = parse_descriptor,
	.remedy = "give a descriptor's number, from 3 up: the command always gets 0 to 2",
	.form_remedy = "write it like [3, 4]",
	.number_unit = "",
};
const struct sandbox_type sandbox_type_cpus = {
	.parse = parse_cpus,
	.remedy = "list the processors by their numbers, such as 2 or 0-3,7",
	.form_remedy = "write it as a string, such as \"0-3,7\"",
};

#define OPTION(member, flag, key, form, type, uses, value, ...) \
	{ { key, OCI_VALUE(struct sandbox_settings, member) }, \
	  offsetof(struct sandbox_choices, member), \
	  "--" flag, \
	  &(type), \
	  uses, \
	  value },
const struct sandbox_option sandbox_options[] = { SANDBOX_OPTIONS(OPTION){ .flag = NULL } };

const struct sandbox_option *sandbox_option_find(const char *key)
{
	for (const struct sandbox_option *option = sandbox_options; option->flag; option++)
		if (strcasecmp(option->setting.key, key) == 0)
			return option;
	return NULL;
}

/* Reads a member that holds a text, a switch or a number. Returns whether it was given. */
static bool read_single(const struct oci_field *setting, const void *member, struct sandbox_value *value)
{
	if (setting->kind == OCI_KIND_STRING) {
		value->text = *(const char *const *)member;
		return value->text;
	}
	if (setting->kind == OCI_KIND_BOOL) {
		const struct oci_bool *on = member;
		value->number = on->value;
		return on->set;
	}
	const struct oci_u64 *number = member;
	value->number = number->value;
	return number->set;
}

static void merge_origin(struct oci_arena *arena, const struct oci_field *setting,
			 const struct sandbox_origin *origin, struct sandbox_values *values)
{
	const void *member = (const char *)&origin->settings + setting->offset;
	struct sandbox_value value = { .origin = origin, .key = setting->key };
	if (setting->shape == OCI_SHAPE_LIST) {
		for_each(text, *(const struct oci_strings *)member) {
			value.text = *text;
			list_add(arena, values, value);
		}
	} else if (read_single(setting, member, &value)) {
		*values = (struct sandbox_values){ 0 };
		list_add(arena, values, value);
	}
}

static int parse_values(const struct sandbox_type *type, struct sandbox_values *values, struct error *err)
{
	for_each(value, *values) {
		if (!type->parse || type->parse(value, err) == 0)
			continue;
		if (type->remedy)
			suggest(err, "%s", type->remedy);
		return sandbox_blame(value, err);
	}
	return 0;
}

int sandbox_choose(struct oci_arena *arena, struct sandbox_origins origins, struct sandbox_choices *choices,
		   struct error *err)
{
	*choices = (struct sandbox_choices){ .origins = origins };
	for (const struct sandbox_option *option = sandbox_options; option->flag; option++) {
		struct sandbox_values *values = (void *)((char *)choices + option->choice);
		for_each(origin, origins)
			merge_origin(arena, &option->setting, *origin, values);
		if (parse_values(option->type, values, err) < 0)
			return -1;
	}
	return 0;
}

const struct sandbox_values *sandbox_values_of(const struct sandbox_choices *choices,
					       const struct sandbox_option *option)
{
	return (const void *)((const char *)choices + option->choice);
}

static int refuse_use(const struct sandbox_option *option, const struct sandbox_value *value,
		      enum sandbox_use use, struct error *err)
{
	if (option->uses == USE_ONCE) {
		suggest(err, "use the standard streams, or give the command a sandbox of its own");
		return fail_value(err, ERROR_UNSAFE, value, "a kept sandbox does not take it");
	}
	if (use == USE_KEEP) {
		suggest(err, "give it with each command that runs there");
		return fail_value(err, ERROR_CONFLICT, value, "it is for a command, not for a kept sandbox");
	}
	suggest(err, "give it when the sandbox is made, as with --keep");
	if (use == USE_IN)
		return fail_value(err, ERROR_UNSAFE, value, "a command cannot change that in a kept sandbox");
	return fail_value(err, ERROR_CONFLICT, value, "it is only for a kept sandbox");
}

int sandbox_check_use(const struct sandbox_choices *choices, enum sandbox_use uses, struct error *err)
{
	for (const struct sandbox_option *option = sandbox_options; option->flag; option++) {
		const struct sandbox_values *values = sandbox_values_of(choices, option);
		bool is_off = option->setting.kind == OCI_KIND_BOOL && !sandbox_chosen(*values).number;
		if (values->count && !is_off && !(option->uses & uses))
			return refuse_use(option, list_last(values), uses, err);
	}
	return 0;
}

struct sandbox_value sandbox_chosen(struct sandbox_values values)
{
	return values.count ? *list_last(&values) : (struct sandbox_value){ 0 };
}

int sandbox_blame(const struct sandbox_value *value, struct error *err)
{
	sandbox_blame_quietly(value->key, err);
	error_relabel(err, value->key);
	if (value->origin->reword)
		value->origin->reword(value->origin, err);
	return -1;
}

int sandbox_blame_option(const struct sandbox_choices *choices, const char *key, struct error *err)
{
	const struct sandbox_values *values = sandbox_values_of(choices, sandbox_option_find(key));
	if (values->count)
		return sandbox_blame(list_last(values), err);
	/* A default is at fault, and the last origin is the place to override it. */
	return sandbox_blame(&(struct sandbox_value){ *list_last(&choices->origins), key }, err);
}

int sandbox_blame_quietly(const char *key, struct error *err)
{
	error_relabel(err, NULL);
	snprintf(err->path, sizeof(err->path), "%s", key ? key : "");
	return -1;
}
