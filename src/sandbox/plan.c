#include "sandbox/plan.h"

#include <limits.h>
#include <string.h>

#include "libocispec/list.h"
#include "libocispec/unicode.h"
#include "sandbox/passed_fds.h"
#include "sandbox/policy/project.h"
#include "sandbox/view_plan.h"
#include "sys/procfs.h"

enum { DEFAULT_SCRATCH_SIZE = 256 << 20 };

static struct sandbox_limit plan_limit(struct sandbox_values values)
{
	struct sandbox_value value = sandbox_chosen(values);
	return (struct sandbox_limit){ values.count > 0, value.number, value.text };
}

static struct sandbox_limits plan_limits(const struct sandbox_choices *choices)
{
	struct sandbox_limit memory = plan_limit(choices->memory);
	struct sandbox_limit scratch = choices->tmp_size.count ? plan_limit(choices->tmp_size) : memory;
	return (struct sandbox_limits){
		.timeout = plan_limit(choices->timeout),
		.cpu_time = plan_limit(choices->cpu_time),
		.kill_after = plan_limit(choices->kill_after),
		.memory = memory,
		.output = plan_limit(choices->output_limit),
		.pids = plan_limit(choices->pids),
		.stack = plan_limit(choices->stack),
		.file_size = plan_limit(choices->file_size),
		.open_files = plan_limit(choices->open_files),
		.cpus = sandbox_chosen(choices->cpus).text,
		.scratch_size = scratch.set ? scratch.value : DEFAULT_SCRATCH_SIZE,
	};
}

/* *path stays null if there is no report, or if it goes to a pipe or a socket, which have no path. */
static int locate_report(const struct runtime *rt, int report, const char **path, struct error *err)
{
	char real[PATH_MAX];
	if (report < 0)
		return 0;
	if (procfs_fd_path(rt->proc, report, real, sizeof(real)) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "--report", "cannot find where the file is");
	if (*real == '/')
		*path = oci_copy(rt->arena, real, strlen(real));
	return 0;
}

static int plan_view(const struct runtime *rt, int report, struct sandbox_plan *plan, struct error *err)
{
	struct locator locator = { rt->arena };
	struct location state_folder = locate_on_host(&locator, rt->root);
	plan->state_folder = state_folder.path;
	plan->lacks_state_folder = !location_exists(&state_folder);
	struct view_request request = {
		.locator = &locator,
		.log = rt->log,
		.proc = rt->proc,
		.choices = &plan->choices,
		.host_network = plan->network == NETWORK_HOST,
		.state_folder = state_folder.path,
		.fallback_owner = rt->host.uid != 0 && !rt->root_is_in_tmp ? &rt->host : NULL,
	};
	if (locate_report(rt, report, &request.report, err) < 0)
		return -1;
	return view_plan(&request, &plan->view, &plan->command.cwd, err);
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
					    const struct sandbox_plan *plan)
{
	static const char *const defaults[] = {
		"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
		"HOME=/tmp",
		"LANG=C.UTF-8",
	};
	/* If a default is at fault, the last origin is the place to override it. */
	const struct sandbox_origin *last = *list_last(&request->origins);
	struct sandbox_values variables = { 0 };
	for (size_t i = 0; i < COUNT(defaults); i++)
		list_add(arena, &variables, { last, "env", defaults[i] });
	if (plan->command.tty)
		pass_variable(arena, request->environment, &variables,
			      (struct sandbox_value){ last, "env", "TERM" });
	for_each(given, plan->choices.env) {
		if (strchr(given->text, '='))
			set_variable(arena, &variables, *given);
		else
			pass_variable(arena, request->environment, &variables, *given);
	}
	return variables;
}

/* A backend hands the plan on as JSON, which would silently change any bytes that are not UTF-8. */
static bool is_utf8(const char *text)
{
	return oci_unicode_valid(text, strlen(text));
}

static int refuse_bytes(const char *what, struct error *err)
{
	suggest(err, "pass it in a file or on standard input");
	return fail(err, ERROR_INVALID_VALUE, "%s is not valid UTF-8", what);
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

static int plan_command(struct oci_arena *arena, const struct sandbox_request *request,
			struct sandbox_plan *plan, struct error *err)
{
	struct sandbox_command *command = &plan->command;
	command->args = choose_command(request);
	if (!command->args.count) {
		suggest(err, "give one after --, or as \"command\" in a policy");
		return fail(err, ERROR_BAD_USAGE, "there is no command to run");
	}
	command->umask = request->umask;
	command->tty = sandbox_chosen(plan->choices.tty).number;
	for_each(word, command->args)
		if (!is_utf8(*word))
			return refuse_bytes(oci_format(arena, "the argument \"%s\"", *word), err);

	struct sandbox_values variables = list_variables(arena, request, plan);
	for_each(variable, variables) {
		if (!is_utf8(variable->text)) {
			refuse_bytes(oci_copy(arena, variable->text, strcspn(variable->text, "=")), err);
			return sandbox_blame(variable, err);
		}
		list_add(arena, &command->env, variable->text);
	}
	return 0;
}

static int check_paths(struct oci_arena *arena, const struct sandbox_plan *plan, struct error *err)
{
	for_each(bind, plan->view.binds) {
		const char *path = bind->source && !is_utf8(bind->source) ? bind->source : bind->destination;
		if (is_utf8(path))
			continue;
		refuse_bytes(oci_format(arena, "the path \"%s\"", path), err);
		/* Of the binds that nobody gave, only those of a rootfs can be at fault. */
		return sandbox_blame_quietly(bind->given ? bind->given->key : "rootfs", err);
	}
	for_each(path, plan->view.masks)
		if (!is_utf8(*path)) {
			refuse_bytes(oci_format(arena, "the path \"%s\"", *path), err);
			return sandbox_blame_quietly(plan->choices.deny.count ? "deny" : NULL, err);
		}
	if (is_utf8(plan->command.cwd))
		return 0;
	refuse_bytes("the path", err);
	return sandbox_blame_option(&plan->choices, "cwd", err);
}

const struct sandbox_plan *sandbox_plan(const struct runtime *rt, const struct sandbox_request *request,
					struct error *err)
{
	struct sandbox_plan *plan = oci_new(rt->arena, struct sandbox_plan, 1);
	const struct sandbox_choices *choices = &plan->choices;
	if (sandbox_choose(rt->arena, request->origins, &plan->choices, err) < 0)
		return NULL;
	if (project_expand(rt->arena, request->environment, &plan->choices, err) < 0)
		return NULL;

	plan->network = (enum sandbox_network)sandbox_chosen(choices->network).number;
	plan->isolation = (enum sandbox_isolation)sandbox_chosen(choices->require_isolation).number;
	plan->limits = plan_limits(choices);
	plan->die_with_parent = sandbox_chosen(choices->die_with_parent).number;
	if (passed_fds_plan(rt->arena, choices->pass_fd, request->report, &plan->command.passed_fds, err) < 0)
		return NULL;
	if (plan_view(rt, request->report, plan, err) < 0)
		return NULL;
	if (plan_command(rt->arena, request, plan, err) < 0)
		return NULL;
	if (!view_bind_holding(&plan->view, "/etc/passwd"))
		plan->account = account_plan(rt->arena, rt->host.uid == 0, &plan->command.env);
	if (check_paths(rt->arena, plan, err) < 0)
		return NULL;
	return plan;
}
