#include "policy/hooks.h"

#include <unistd.h>

#include "policy/program.h"
#include "sys/command.h"

const struct name hook_kinds[] = {
	{ "prestart", HOOK_PRESTART },
	{ "createRuntime", HOOK_CREATE_RUNTIME },
	{ "createContainer", HOOK_CREATE_CONTAINER },
	{ "startContainer", HOOK_START_CONTAINER },
	{ "poststart", HOOK_POSTSTART },
	{ "poststop", HOOK_POSTSTOP },
	{ 0 },
};

const struct oci_hook_list *hooks_of(const struct oci_hooks *hooks, enum hook_kind kind)
{
	const struct oci_hook_list *const lists[] = {
		[HOOK_PRESTART] = &hooks->prestart,
		[HOOK_CREATE_RUNTIME] = &hooks->create_runtime,
		[HOOK_CREATE_CONTAINER] = &hooks->create_container,
		[HOOK_START_CONTAINER] = &hooks->start_container,
		[HOOK_POSTSTART] = &hooks->poststart,
		[HOOK_POSTSTOP] = &hooks->poststop,
	};
	return lists[kind];
}

bool hooks_has(const struct oci_hooks *hooks, enum hook_kind kind)
{
	return hooks_of(hooks, kind)->count;
}

int hooks_check(const struct oci_hooks *hooks, struct error *err)
{
	for (const struct name *kind = hook_kinds; kind->name; kind++) {
		const struct oci_hook_list *list = hooks_of(hooks, (enum hook_kind)kind->value);
		for_each(hook, *list) {
			if (!hook->path || *hook->path != '/')
				return fail_config(err, "hooks.%s[%zu].path: an absolute path is required",
						   kind->name, index_of(hook, *list));
			if (hook->timeout.set && hook->timeout.value <= 0)
				return fail_config(
					err, "hooks.%s[%zu].timeout: expected at least 1 second, not %d",
					kind->name, index_of(hook, *list), hook->timeout.value);
		}
	}
	return 0;
}

static void explain(struct oci_arena *arena, const char *path, enum hook_kind kind, struct error *err)
{
	if (err->number != ENOENT && err->number != EACCES && err->number != ENOEXEC)
		return;
	const char *cause = program_blame(arena, path, "/", err->number,
					  kind == HOOK_START_CONTAINER ? "image" : "host", err);
	if (*cause)
		error_set(err, err->kind, err->number, "cannot run %s%s", path, cause);
}

int hooks_run(const struct oci_hooks *hooks, enum hook_kind kind, const struct hook_call *call,
	      struct error *err)
{
	const struct oci_hook_list *list = hooks_of(hooks, kind);
	const char *const *environment = call->environment ? call->environment : (const char *const *)environ;
	for_each(hook, *list) {
		const char *const only_path[] = { hook->path, NULL };
		struct command command = {
			.path = hook->path,
			.argv = hook->args.count ? hook->args.items : only_path,
			.envp = hook->env.items ? hook->env.items : environment,
			.input = oci_write(call->arena, &oci_state_schema, &call->state, OCI_COMPACT),
			.dir = call->dir,
			.timeout_seconds = hook->timeout.value,
			/* A late hook may be cleaning up, and the runtime ends a container whose own hook
			   hangs. */
			.on_interrupt = kind >= HOOK_POSTSTART          ? COMMAND_GIVEN_GRACE
					: kind >= HOOK_CREATE_CONTAINER ? COMMAND_AWAITED
									: COMMAND_KILLED,
		};
		struct error failure = { 0 };
		if (command_run(&command, &failure) == 0)
			continue;
		explain(call->arena, hook->path, kind, &failure);
		error_prefix(&failure, "hooks.%s[%zu]", names_text(hook_kinds, kind), index_of(hook, *list));
		if (kind != HOOK_POSTSTOP) {
			*err = failure;
			return -1;
		}
		log_warning(call->log, "%s", failure.message);
	}
	return 0;
}
