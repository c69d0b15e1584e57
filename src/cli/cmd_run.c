#include "cli/foreground.h"
#include "cli/launch.h"

static const struct opt options[] = {
	CREATE_OPTIONS,
	{ "detach", 'd', NULL, "return once the program has started", CREATE_LAUNCH_ARG(detach) },
	{ "keep", 0, NULL, "do not delete the container when it ends", CREATE_ARG(keep) },
	{ 0 },
};

/* A failure here must not displace the program's exit status, or the error that led here. */
static void discard(struct runtime *rt, const char *id)
{
	struct error err = { 0 };
	if (container_delete(rt, id, true, &err) < 0)
		log_warning(rt->log, "container %s was not deleted: %s", id, err.message);
}

static int start_and_wait(const struct call *call, const struct child *init, struct error *err)
{
	const struct create_args *args = call->args;
	const char *id = args->create.id;
	if (container_start(call->rt, id, err) < 0) {
		discard(call->rt, id);
		return -1;
	}
	if (args->create.launch.detach)
		return 0;

	int status = foreground_wait(call, init, err);
	if (status < 0 || !args->keep)
		discard(call->rt, id);
	return status;
}

static int run(const struct call *call, struct error *err)
{
	const struct create_args *args = call->args;
	if (!args->create.launch.detach && foreground_begin(!args->no_subreaper, err) < 0)
		return -1;
	struct child init = CHILD_NONE;
	if (create_from_call(call, &init, err) < 0)
		return -1;
	int status = start_and_wait(call, &init, err);
	child_close(&init);
	return status;
}

const struct command run_command = {
	.name = "run",
	.summary = "Create and start a container, wait for it and delete it",
	TAKES_ID,
	.options = options,
	.args_size = sizeof(struct create_args),
	.launch = create_launch,
	.run = run,
};
