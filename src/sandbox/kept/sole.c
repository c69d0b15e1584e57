#include "sandbox/kept/sole.h"

#include <fcntl.h>

struct sole {
	struct site *site;
	struct task_events callers;
	struct ending *ending;
	struct error failure;
};

static void take_start(void *context)
{
	const struct sole *sole = context;
	if (sole->callers.started)
		sole->callers.started(sole->callers.context);
}

static void take_end(void *context, const struct ending *ending, const struct error *failure)
{
	struct sole *sole = context;
	struct job *whole = sole->site->job;
	*sole->ending = *ending;
	if (failure)
		sole->failure = *failure;
	if (!whole->ended)
		limits_reach(&whole->limits, LIMIT_NONE, &sole->failure);
}

static int copy_streams(struct streams *streams, struct error *err)
{
	struct streams callers = *streams;
	for (size_t i = 0; i < STREAM_COUNT; i++) {
		streams->fds[i] = fcntl(callers.fds[i], F_DUPFD_CLOEXEC, 0);
		if (streams->fds[i] >= 0)
			continue;
		while (i--)
			fd_drop(&streams->fds[i]);
		return fail_errno(err, ERROR_SYSTEM, "cannot copy the standard streams");
	}
	streams_hand_over(&callers);
	return 0;
}

int sole_run(struct supervisor *supervisor, struct site *site, struct task_request request,
	     struct ending *ending, struct error *err)
{
	struct sole sole = { site, request.events, ending };
	request.events = (struct task_events){ take_start, take_end, &sole };
	if (copy_streams(&request.streams, err) < 0)
		return -1;
	struct task *task = task_begin(site->sandbox->rt->arena, site, &request, err);
	if (!task)
		return -1;
	supervisor->foreground = &task->job;
	int result = supervisor_wait(supervisor, site->job, &(struct ending){ 0 }, err);
	/* If the sandbox has ended first, the last of the output is still to be passed on. */
	supervisor->foreground = &task->job;
	while (result == 0 && !task->is_answered)
		result = loop_run(site->loop, err);
	supervisor->foreground = NULL;
	task_close(task);
	return result == 0 && *sole.failure.message ? error_accept(err, &sole.failure) : result;
}
