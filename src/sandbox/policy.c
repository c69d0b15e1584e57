#include "sandbox/policy.h"

#include <stdio.h>
#include <string.h>

#include "sandbox/locate.h"
#include "sandbox/policy/forms.h"
#include "sandbox/policy/paths.h"
#include "sys/json_file.h"
#include "sys/text/path.h"

enum { POLICY_VERSION = 1 };

struct document {
	struct oci_u32 version;
	const char *schema; /* only editors use it */
	struct oci_strings command;
	struct sandbox_settings settings;
	struct sandbox_extras extras;
};

#define KEY(member, flag, key, ...) { key, OCI_VALUE(struct document, settings.member) },
#define EXTRA(key, member) { key, OCI_VALUE(struct document, extras.member) },
/* clang-format off */
static const struct oci_field fields[] = {
	{ "version", OCI_VALUE(struct document, version) },
	{ "$schema", OCI_VALUE(struct document, schema) },
	{ "command", OCI_VALUE(struct document, command) },
	SANDBOX_OPTIONS(KEY)
	EXTRA("preset", presets) EXTRA("policy", policies) EXTRA("rows", rows) EXTRA("columns", columns)
};
/* clang-format on */
enum { EXTRA_KEYS = 4 };
static const struct oci_schema request_schema = OCI_SCHEMA(struct document, fields);
static const struct oci_schema file_schema = { fields, COUNT(fields) - EXTRA_KEYS, sizeof(struct document) };
static const struct oci_schema only_version = { fields, 1, sizeof(struct document) };

/* The version is read by itself first, because another version may give the other keys other types. */
static int check_version(struct oci_arena *arena, const char *name, const struct oci_node *tree,
			 struct error *err)
{
	struct document document = { 0 };
	struct oci_error cause = { 0 };
	if (oci_read_tree(arena, &only_version, tree, &document, NULL, &cause) < 0)
		return json_file_fail(err, name, &cause);
	if (document.version.set && document.version.value != POLICY_VERSION)
		return fail_at(err, ERROR_UNSUPPORTED, "version",
			       "this release reads version %d, not %u (in %s)", POLICY_VERSION,
			       document.version.value, name);
	return 0;
}

struct unknown_key {
	bool found;
	struct oci_error cause;
	const char *closest; /* the known key that was probably meant, or null */
};

static void note_first_unknown(void *context, const char *path, const char *closest)
{
	struct unknown_key *first = context;
	if (first->found)
		return;
	*first = (struct unknown_key){ true, { .message = "unknown key" }, closest };
	snprintf(first->cause.path, sizeof(first->cause.path), "%s", path);
}

static int refuse_unknown(const char *name, const struct unknown_key *unknown, struct error *err)
{
	if (strcmp(unknown->cause.path, "preset") == 0)
		suggest(err, "a policy cannot name a preset: give --preset beside --policy");
	else if (unknown->closest)
		suggest(err, "did you mean \"%s\"?", unknown->closest);
	else
		suggest(err, "the keys are the options of cleat sandbox, written like cpuTime");
	json_file_fail(err, name, &unknown->cause);
	err->code = ERROR_UNKNOWN_KEY;
	return -1;
}

static int refuse_form(const char *name, const struct oci_error *cause, struct error *err)
{
	const struct sandbox_option *option = sandbox_option_find(cause->path);
	if (option && option->type->form_remedy)
		suggest(err, "%s", option->type->form_remedy);
	else if (option && option->setting.shape == OCI_SHAPE_LIST)
		suggest(err, "write it as a list, even of one, such as [\"%s\"]", option->value);
	else if (strcmp(cause->path, "command") == 0)
		suggest(err, "list the program and its arguments, such as [\"make\", \"check\"]");
	return json_file_fail(err, name, cause);
}

/* Ends the message with the name of the policy's file. */
static void name_file(const struct sandbox_origin *policy, struct error *err)
{
	struct error old = *err;
	/* The message holds the text of the errno already, so error_set must not add it again. */
	error_set(err, old.code, 0, old.path, "%s (in %s)", error_cause(&old), policy->file);
	err->number = old.number;
}

static int read_document(struct oci_arena *arena, const char *name, struct oci_text text,
			 const struct oci_schema *schema, struct document *document, struct error *err)
{
	struct oci_error cause = { 0 };
	const struct oci_node *tree = oci_tree_parse(arena, text, &cause);
	if (!tree)
		return json_file_fail(err, name, &cause);
	tree = policy_unify_counts(arena, tree);
	if (check_version(arena, name, tree, err) < 0)
		return -1;

	struct unknown_key unknown = { 0 };
	struct oci_observer observer = { .unknown_key = note_first_unknown, .context = &unknown };
	tree = policy_unify_forms(arena, tree, &cause);
	if (!tree || oci_read_tree(arena, schema, tree, document, &observer, &cause) < 0)
		return refuse_form(name, &cause, err);
	if (unknown.found)
		return refuse_unknown(name, &unknown, err);
	if (document->command.items && !document->command.count)
		return refuse_form(name,
				   &(struct oci_error){ .path = "command",
							.message = "the program is missing",
							.missing = true },
				   err);
	return 0;
}

int sandbox_policy_parse(struct oci_arena *arena, const char *const *environment, const char *name,
			 struct oci_text text, struct sandbox_origin *policy, struct error *err)
{
	struct document document = { 0 };
	if (read_document(arena, name, text, &file_schema, &document, err) < 0)
		return -1;
	*policy = (struct sandbox_origin){
		.settings = document.settings,
		.command = document.command,
		.file = name,
		.reword = name_file,
	};
	return policy_expand_paths(arena, environment, policy, err);
}

int sandbox_policy_parse_request(struct oci_arena *arena, const char *const *environment,
				 struct oci_text text, struct sandbox_origin *policy,
				 struct sandbox_extras *extras, struct error *err)
{
	struct document document = { 0 };
	if (read_document(arena, "the request", text, &request_schema, &document, err) < 0)
		return -1;
	*policy = (struct sandbox_origin){ .settings = document.settings,
					   .command = document.command,
					   .file = "the request" };
	*extras = document.extras;
	return policy_expand_paths(arena, environment, policy, err);
}

static bool is_stream(const char *path)
{
	return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0 || path_descriptor(path) >= 0;
}

int sandbox_policy_load(struct oci_arena *arena, const char *const *environment, const char *path,
			struct sandbox_origin *policy, struct error *err)
{
	struct oci_text text;
	if (json_file_load(arena, path, &text, err) < 0)
		return fail_within_field(err, "--policy");
	if (sandbox_policy_parse(arena, environment, json_file_name(path), text, policy, err) < 0)
		return -1;
	if (is_stream(path))
		return 0;

	struct location file = locate_on_host(&(struct locator){ arena }, path);
	if (!location_exists(&file))
		return fail_errno_at(err, ERROR_PATH_UNUSABLE, "--policy", "cannot find the folder of %s",
				     path);
	policy->path = file.path;
	policy->folder = path_collapse(arena, path_from(arena, file.path, ".."));
	return 0;
}
