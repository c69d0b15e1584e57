#include "config/hooks.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "config/process/program.h"
#include "sys/fd.h"
#include "sys/subprocess.h"
#include "sys/text/path.h"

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
			if (!hook->path || !*hook->path)
				return fail_at(err, ERROR_MISSING_VALUE,
					       FIELD("hooks.%s[%zu].path", kind->name, index_of(hook, *list)),
					       "a value is required");
			/* For createContainer, a relative path would name a file of the image. */
			if (*hook->path != '/' && kind->value == HOOK_CREATE_CONTAINER)
				return fail_at(err, ERROR_INVALID_VALUE,
					       FIELD("hooks.%s[%zu].path", kind->name, index_of(hook, *list)),
					       "an absolute path is required");
			if (hook->timeout.value < 0)
				return fail_at(
					err, ERROR_INVALID_VALUE,
					FIELD("hooks.%s[%zu].timeout", kind->name, index_of(hook, *list)),
					"expected at least 1 second, not %d", hook->timeout.value);
		}
	}
	return 0;
}

/* If the fault lies with the interpreter or dynamic loader of a hook, rewords err to name that. */
static void blame_interpreter(struct oci_arena *arena, const char *path, enum hook_kind kind,
			      struct error *err)
{
	if (err->number != ENOENT && err->number != EACCES && err->number != ENOEXEC)
		return;
	const char *cause = program_blame(arena, path, "/", err->number,
					  kind == HOOK_START_CONTAINER ? "image" : "host", err);
	if (*cause)
		error_set(err, err->code, err->number, NULL, "cannot run %s%s", path, cause);
}

const char *hooks_output_key(int stream)
{
	return stream == STDOUT_FILENO ? "run.oci.hooks.stdout" : "run.oci.hooks.stderr";
}

int hooks_open_output(struct oci_arena *arena, const struct oci_state *state, int stream, struct error *err)
{
	const char *key = hooks_output_key(stream);
	const char *name = oci_map_get(&state->annotations, key);
	const char *path = path_from(arena, state->bundle, name ? name : "");
	/*
	 * O_NONBLOCK keeps open from waiting for a FIFO's reader. It is cleared again for the hook's writes.
	 */
	scoped_fd fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);
	if (fd < 0 || fcntl(fd, F_SETFL, O_APPEND) < 0)
		return fail_errno_at(err, ERROR_PATH_UNUSABLE, FIELD("annotations[\"%s\"]", key),
				     "cannot open %s", path);
	return fd_take(&fd);
}

/*
 * Leaves *fd alone if the stream has no file. A startContainer hook runs in the container, and so gets no
 * descriptor of the host's.
 */
static int take_output(enum hook_kind kind, const struct hook_call *call, int stream, int *fd,
		       struct error *err)
{
	const char *name = oci_map_get(&call->state.annotations, hooks_output_key(stream));
	if (!name || !*name || kind == HOOK_START_CONTAINER)
		return 0;
	*fd = call->open_output ? call->open_output(call->context, stream, err)
				: hooks_open_output(call->arena, &call->state, stream, err);
	if (*fd >= 0)
		return 0;
	if (kind != HOOK_POSTSTOP)
		return -1;
	log_warning(call->log, "%s", err->message);
	return 0;
}

/* As in runc, a hook with no env inherits the runtime's, unless it runs in the container's namespaces. */
static const char *const *environment_of(const struct oci_hook *hook, enum hook_kind kind,
					 const struct hook_call *call)
{
	static const char *const empty[] = { NULL };
	if (hook->env.count)
		return hook->env.items;
	if (call->environment)
		return call->environment;
	return hook->env.items || kind == HOOK_CREATE_CONTAINER ? empty : (const char *const *)environ;
}

static int run_one(const struct oci_hook *hook, enum hook_kind kind, const struct hook_call *call,
		   const int outputs[static 2], struct error *err)
{
	const char *const only_path[] = { hook->path, NULL };
	struct subprocess process = {
		.path = hook->path,
		.argv = hook->args.count ? hook->args.items : only_path,
		.envp = environment_of(hook, kind, call),
		.input = oci_write(call->arena, &oci_state_schema, &call->state, OCI_COMPACT),
		.dir = call->dir,
		.timeout_seconds = hook->timeout.value,
		.outputs = outputs,
	};
	/*
	 * If the runtime is interrupted, a poststart or poststop hook gets time to finish, as it may be
	 * cleaning up. A hook in the container is simply awaited, as the runtime then ends the whole
	 * container.
	 */
	if (kind == HOOK_POSTSTART || kind == HOOK_POSTSTOP)
		process.on_interrupt = SUBPROCESS_GIVEN_GRACE;
	else if (kind == HOOK_CREATE_CONTAINER || kind == HOOK_START_CONTAINER)
		process.on_interrupt = SUBPROCESS_AWAITED;

	/* runc looks for a relative path in the bundle, and crun for a bare name in $PATH. */
	if (*hook->path != '/' && kind != HOOK_START_CONTAINER) {
		const char *in_bundle = path_from(call->arena, call->state.bundle, hook->path);
		process.search = !strchr(hook->path, '/') && access(in_bundle, F_OK) < 0;
		process.path = process.search ? hook->path : in_bundle;
	}
	if (subprocess_run(&process, err) == 0)
		return 0;
	blame_interpreter(call->arena, process.path, kind, err);
	if (err->code != ERROR_INTERRUPTED)
		err->code = ERROR_HOOK_FAILED;
	return -1;
}

int hooks_run(const struct oci_hooks *hooks, enum hook_kind kind, const struct hook_call *call,
	      struct error *err)
{
	scoped_fd output = -1;
	scoped_fd errors = -1;
	if (take_output(kind, call, STDOUT_FILENO, &output, err) < 0 ||
	    take_output(kind, call, STDERR_FILENO, &errors, err) < 0)
		return -1;

	const struct oci_hook_list *list = hooks_of(hooks, kind);
	for_each(hook, *list) {
		struct error failure = { 0 };
		if (run_one(hook, kind, call, (const int[]){ output, errors }, &failure) == 0)
			continue;
		error_blame(&failure,
			    FIELD("hooks.%s[%zu]", names_text(hook_kinds, kind), index_of(hook, *list)));
		if (kind != HOOK_POSTSTOP) {
			*err = failure;
			return -1;
		}
		log_warning(call->log, "%s", failure.message);
	}
	return 0;
}
