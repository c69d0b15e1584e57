#include "cli/foreground.h"
#include "cli/options/launch.h"

static const struct opt options[] = {
	CREATE_OPTIONS,
	{ "detach", 'd', NULL, "return once the program has started", CREATE_LAUNCH_ARG(detach) },
	{ "keep", 0, NULL, "do not delete the container when it ends", CREATE_ARG(keep) },
	{ "report", 0, "FILE", "write how it ended to FILE, as JSON", CREATE_ARG(report) },
	{ 0 },
};

static int create_and_start(const struct call *call, struct ending *ending, struct error *err)
{
	const struct create_args *args = call->args;
	bool detach = args->create.launch.detach;
	scoped_container container = CONTAINER(call->rt, call->operands.items[0]);
	struct child init = CHILD_NONE;
	if (!detach && !foreground_begin(call, !args->no_subreaper, err))
		return -1;
	if (create_from_call(call, &container, &init, err) < 0)
		return -1;

	int status = detach ? container_start_locked(&container, err)
			    : foreground_run(call, &container, &init, ending, err);
	if (status < 0 || (!detach && !args->keep))
		foreground_discard(&container);
	/* Printing can run out of memory, so it comes while the container can still be undone. */
	if (status == 0 && detach)
		logger_flush_warnings(call->logger);
	child_close(&init);
	return status;
}

static int run(const struct call *call, struct error *err)
{
	const struct create_args *args = call->args;
	if (args->report && args->create.launch.detach)
		return fail(err, ERROR_BAD_USAGE, "--report is only for a run in the foreground");
	struct ending ending = { 0 };
	scoped_report report = { .fd = -1 };
	if (report_open(args->report, &report, err) < 0)
		return -1;
	int status = create_and_start(call, args->report ? &ending : NULL, err);
	return foreground_account(call, &report, &ending, status, err);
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
