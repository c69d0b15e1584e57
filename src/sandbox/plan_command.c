#include "sandbox/plan_command.h"

#include <string.h>

#include "config/process/environment.h"
#include "libocispec/list.h"
#include "libocispec/unicode.h"

bool sandbox_is_utf8(const char *text)
{
	return oci_unicode_valid(text, strlen(text));
}

int sandbox_refuse_bytes(const char *what, struct error *err)
{
	suggest(err, "pass it in a file or on standard input");
	return fail(err, ERROR_INVALID_VALUE, "%s is not valid UTF-8", what);
}

void sandbox_request_add_defaults(struct oci_arena *arena, struct sandbox_request *request,
				  const struct sandbox_origin *defaults)
{
	struct sandbox_origins origins = { 0 };
	list_add(arena, &origins, defaults);
	for_each(origin, request->origins)
		list_add(arena, &origins, *origin);
	request->origins = origins;
}

/* The text of variable is NAME=VALUE. It replaces an earlier variable of that name. */
static void set_variable(struct oci_arena *arena, struct sandbox_values *variables,
			 struct sandbox_value variable)
{
	size_t length = strcspn(variable.text, "=") + 1;
	for_each(other, *variables)
		if (strncmp(other->text, variable.text, length) == 0) {
			*other = variable;
			return;
		}
	list_add(arena, variables, variable);
}

/* The text of variable is only a name. If the caller has no such variable, nothing changes. */
static void pass_variable(struct oci_arena *arena, const char *const *environment,
			  struct sandbox_values *variables, struct sandbox_value variable)
{
	size_t length = strlen(variable.text);
	for (const char *const *entry = environment; *entry; entry++)
		if (strncmp(*entry, variable.text, length) == 0 && (*entry)[length] == '=') {
			variable.text = *entry;
			set_variable(arena, variables, variable);
			return;
		}
}

static struct sandbox_values list_variables(struct oci_arena *arena, const struct sandbox_request *request,
					    const struct sandbox_choices *choices,
					    const struct sandbox_command *command)
{
	static const char *const defaults[] = {
		"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
		"HOME=/tmp",
		"LANG=C.UTF-8",
	};
	/* If a default is at fault, the last origin is the place to override it. */
	const struct sandbox_origin *last = *list_last(&request->origins);
	struct sandbox_values variables = { 0 };
	for_each(text, command->env)
		list_add(arena, &variables, { last, "env", *text });
	for (size_t i = 0; i < COUNT(defaults) && !command->env.count; i++)
		list_add(arena, &variables, { last, "env", defaults[i] });
	if (command->tty && !environment_get(&command->env, "TERM"))
		pass_variable(arena, request->environment, &variables,
			      (struct sandbox_value){ last, "env", "TERM" });
	for_each(given, choices->env) {
		if (strchr(given->text, '='))
			set_variable(arena, &variables, *given);
		else
			pass_variable(arena, request->environment, &variables, *given);
	}
	return variables;
}

/* The request's own command wins, and then that of the last policy that has one. */
static struct oci_strings choose_command(const struct sandbox_request *request)
{
	struct oci_strings command = { 0 };
	for_each(origin, request->origins)
		if ((*origin)->command.count)
			command = (*origin)->command;
	return request->command.count ? request->command : command;
}

static int choose_args(struct oci_arena *arena, const struct sandbox_request *request,
		       struct oci_strings *args, struct error *err)
{
	*args = choose_command(request);
	if (args->count && request->use == USE_KEEP) {
		suggest(err, "leave it out, and run it in the sandbox afterwards, as with --in");
		return fail(err, ERROR_CONFLICT, "a kept sandbox starts with no command");
	}
	/* A backend's description needs a command, even where none is run. */
	if (!args->count && request->use & USE_KEEP)
		list_add(arena, args, "true");
	if (args->count)
		return 0;
	suggest(err, "give one after --, or as \"command\" in a policy");
	return fail(err, ERROR_BAD_USAGE, "there is no command to run");
}

int sandbox_plan_command(struct oci_arena *arena, const struct sandbox_request *request,
			 const struct sandbox_choices *choices, struct sandbox_command *command,
			 struct error *err)
{
	if (choose_args(arena, request, &command->args, err) < 0)
		return -1;
	command->callers_environment = request->environment;
	command->umask = request->umask;
	command->screen = request->screen;
	command->tty = sandbox_chosen(choices->tty).number;
	for_each(word, command->args)
		if (!sandbox_is_utf8(*word))
			return sandbox_refuse_bytes(oci_format(arena, "the argument \"%s\"", *word), err);

	struct sandbox_values variables = list_variables(arena, request, choices, command);
	command->env = (struct oci_strings){ 0 };
	for_each(variable, variables) {
		if (!sandbox_is_utf8(variable->text)) {
			sandbox_refuse_bytes(oci_copy(arena, variable->text, strcspn(variable->text, "=")),
					     err);
			return sandbox_blame(variable, err);
		}
		list_add(arena, &command->env, variable->text);
	}
	return 0;
}
