#include "sandbox/backend/namespaces.h"

#include "cgroup/branch.h"
#include "sandbox/backend/box.h"
#include "sandbox/backend/namespaces_errors.h"
#include "sandbox/inside/init.h"
#include "sandbox/why/observe_call.h"

static void *probe_host(const struct sandbox_backend *backend, struct runtime *rt,
			const struct sandbox_plan *plan, struct error *err)
{
	(void)backend;
	struct box *box = oci_new(rt->arena, struct box, 1);
	if (box_begin(box, rt, plan, err) < 0)
		return NULL;
	box->config = namespaces_config(rt->arena, plan, &box->caller);
	return box;
}

static int open_kept(struct box *box, const struct sandbox_opening *opening, struct launch_options launch,
		     struct error *err)
{
	scoped_fd orders = box_make_orders(box, err);
	launch.resident = &(struct resident){ orders, inside_init_run };
	if (orders < 0 || box_open(box, opening, launch, err) < 0)
		return -1;
	if (cgroup_branch_prepare(box->rt->arena, &box->init.cgroup, box->init.pid, err) == 0)
		return 0;
	box_close(box);
	return namespaces_reword(box->plan, &box->config, err);
}

/* The streams of a caller that asks for a size are pipes, from which the runtime could learn none. */
static int open_for_one_command(struct box *box, const struct sandbox_opening *opening,
				struct launch_options launch, struct error *err)
{
	struct winsize screen = box->plan->command.screen;
	if (box_open(box, opening, launch, err) < 0)
		return -1;
	if (box->init.terminal < 0 || !screen.ws_row || streams_make_screen(box->init.terminal, screen) == 0)
		return 0;
	error_set(err, ERROR_SYSTEM, errno, NULL, "cannot set up the terminal");
	box_close(box);
	return -1;
}

static int open_sandbox(void *context, const struct sandbox_opening *opening, struct error *err)
{
	struct box *box = context;
	const struct sandbox_plan *plan = box->plan;
	struct launch_options launch = {
		.streams = opening->streams,
		.passed_fds = plan->command.passed_fds,
		.watch = plan->explains ? observed_calls(box->rt->arena, plan->permits) : NULL,
	};
	return plan->is_kept ? open_kept(box, opening, launch, err)
			     : open_for_one_command(box, opening, launch, err);
}

const struct sandbox_backend namespaces_backend = {
	.name = "namespaces",
	.isolation = ISOLATION_NAMESPACES,
	.probe = probe_host,
	.describe = box_describe,
	.open = open_sandbox,
	.entrance = box_entrance,
	.reword = box_reword,
	.spawn = box_spawn,
	.close = box_close,
};
