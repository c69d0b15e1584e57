#include "sandbox/serve/request.h"

#include <string.h>

#include "libocispec/list.h"
#include "sandbox/policy.h"
#include "sandbox/policy/presets.h"

#define CAPTURE_LIMIT "64M"

enum { DEFAULT_ROWS = 24, DEFAULT_COLUMNS = 80, MOST_KEYS = 8 };

static const struct form {
	enum protocol_type type;
	size_t fd_count;
	size_t required; /* how many of the first keys have to be there */
	const char *keys[MOST_KEYS];
} forms[] = {
	{ PROTOCOL_VALIDATE, 0, 1, { "policy" } },
	{ PROTOCOL_CHECK, 0, 1, { "policy" } },
	{ PROTOCOL_OPEN, 0, 1, { "policy", "name" } },
	{ PROTOCOL_ATTACH, 0, 1, { "name" } },
	{ PROTOCOL_CONNECT, 1, 0, { "confirm" } },
	{ PROTOCOL_CLOSE },
	{ PROTOCOL_RUN, 3, 1, { "policy", "folder", "environment", "captures", "screen", "measures" } },
	{ PROTOCOL_COPY_IN, 0, 2, { "from", "to", "folder" } },
	{ PROTOCOL_COPY_OUT, 0, 2, { "from", "to", "folder", "limit" } },
	{ PROTOCOL_SIGNAL, 0, 1, { "number", "forwarded" } },
	{ PROTOCOL_RESIZE, 0, 2, { "rows", "columns" } },
	{ PROTOCOL_KILL },
	{ PROTOCOL_VET_REPORT, 0, 1, { "path" } },
};

static void suggest_upgrade(struct error *err)
{
	suggest(err,
		"if cleat or libcleat has been upgraded, upgrade the other too, and make the sandbox anew");
}

int request_refuse(const struct wire_message *message, struct error *err)
{
	suggest_upgrade(err);
	return fail(err, ERROR_NO_KEEPER, "the keeper does not take this request (type %u)", message->type);
}

static bool has_key(const struct form *form, const char *key)
{
	for (size_t i = 0; i < MOST_KEYS && form->keys[i]; i++)
		if (strcmp(form->keys[i], key) == 0)
			return true;
	return false;
}

static int check_form(const struct wire_message *message, const struct form *form, struct error *err)
{
	if (message->fd_count != form->fd_count)
		return request_refuse(message, err);
	for (size_t i = 0; i < form->required; i++)
		if (!wire_get(message, form->keys[i]))
			return request_refuse(message, err);
	for (struct wire_field field = { 0 }; wire_next(message, &field);)
		if (!has_key(form, field.key)) {
			suggest_upgrade(err);
			return fail(err, ERROR_NO_KEEPER,
				    "the keeper does not know the request's field \"%s\"", field.key);
		}
	return 0;
}

int request_check(const struct wire_message *message, struct error *err)
{
	if (message->version > PROTOCOL_VERSION) {
		suggest_upgrade(err);
		return fail(err, ERROR_NO_KEEPER, "the keeper speaks version %d of the protocol, not %u",
			    PROTOCOL_VERSION, message->version);
	}
	for (size_t i = 0; i < COUNT(forms); i++)
		if (forms[i].type == message->type)
			return check_form(message, &forms[i], err);
	return request_refuse(message, err);
}

const char *request_text(struct oci_arena *arena, const struct wire_message *message, const char *key)
{
	const char *value = wire_get(message, key);
	return value ? oci_copy(arena, value, strlen(value)) : NULL;
}

static const char *const *read_environment(struct oci_arena *arena, const struct wire_message *message)
{
	struct oci_strings variables = { 0 };
	for (struct wire_field field = { 0 }; wire_next(message, &field);)
		if (strcmp(field.key, "environment") == 0)
			list_add(arena, &variables, oci_copy(arena, field.value, strlen(field.value)));
	list_add(arena, &variables, NULL);
	return variables.items;
}

static int add_preset(struct oci_arena *arena, const char *name, struct sandbox_request *request,
		      struct error *err)
{
	const struct name *preset = names_convert(sandbox_presets, name, err, "preset");
	struct sandbox_origin *policy = oci_new(arena, struct sandbox_origin, 1);
	if (!preset || sandbox_preset_load(arena, request->environment, preset, policy, err) < 0)
		return -1;
	list_add(arena, &request->origins, policy);
	return 0;
}

static int add_policy_file(struct oci_arena *arena, const char *path, struct sandbox_request *request,
			   struct error *err)
{
	struct sandbox_origin *policy = oci_new(arena, struct sandbox_origin, 1);
	if (sandbox_policy_load(arena, request->environment, path, policy, err) == 0) {
		list_add(arena, &request->origins, policy);
		return 0;
	}
	if (!*err->path) {
		error_relabel(err, NULL);
		error_blame(err, "policy");
	}
	return -1;
}

static int add_named_policies(struct oci_arena *arena, const struct sandbox_extras *extras,
			      struct sandbox_request *request, struct error *err)
{
	if (request->use == USE_IN && (extras->presets.count || extras->policies.count)) {
		suggest(err, "give it when the sandbox is made");
		return fail_at(err, ERROR_UNSAFE, extras->presets.count ? "preset" : "policy",
			       "a command cannot change that in a kept sandbox");
	}
	for_each(name, extras->presets)
		if (add_preset(arena, *name, request, err) < 0)
			return -1;
	for_each(path, extras->policies)
		if (add_policy_file(arena, *path, request, err) < 0)
			return -1;
	return 0;
}

static int read_screen(const struct sandbox_extras *extras, struct winsize *screen, struct error *err)
{
	screen->ws_row = extras->rows.set ? extras->rows.value : DEFAULT_ROWS;
	screen->ws_col = extras->columns.set ? extras->columns.value : DEFAULT_COLUMNS;
	if (screen->ws_row && screen->ws_col)
		return 0;
	return fail_at(err, ERROR_INVALID_VALUE, screen->ws_row ? "columns" : "rows", "expected 1 to %d",
		       UINT16_MAX);
}

int request_read(struct oci_arena *arena, const struct wire_message *message, struct sandbox_request *request,
		 struct error *err)
{
	request->report = -1;
	if (request->use == USE_IN) {
		request->environment = read_environment(arena, message);
		request->folder = request_text(arena, message, "folder");
	}
	const char *text = request_text(arena, message, "policy");
	struct sandbox_origin *own = oci_new(arena, struct sandbox_origin, 1);
	struct sandbox_extras extras;
	if (sandbox_policy_parse_request(arena, request->environment, (struct oci_text){ text, strlen(text) },
					 own, &extras, err) < 0)
		return -1;
	if (add_named_policies(arena, &extras, request, err) < 0)
		return -1;
	list_add(arena, &request->origins, own);
	return wire_get(message, "screen") ? read_screen(&extras, &request->screen, err) : 0;
}

void request_bound_output(struct oci_arena *arena, const struct wire_message *message,
			  struct sandbox_request *request)
{
	static const struct sandbox_origin bound = { .settings.output_limit = CAPTURE_LIMIT };
	if (wire_get(message, "captures"))
		sandbox_request_add_defaults(arena, request, &bound);
}
