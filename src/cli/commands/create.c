#include <stdlib.h>

#include "cli/options/launch.h"

static const struct opt options[] = { CREATE_OPTIONS, { 0 } };

struct launch_options *create_launch(void *args)
{
	return &((struct create_args *)args)->create.launch;
}

int create_from_call(const struct call *call, struct container *container, struct child *init,
		     struct error *err)
{
	struct create_args *args = call->args;
	const char *notify_socket = getenv("NOTIFY_SOCKET");
	args->create.id = container->id;
	args->create.launch.streams = STREAMS_STANDARD;
	args->create.notify_socket = notify_socket && *notify_socket ? notify_socket : NULL;
	return container_create(container, &args->create, init, err);
}

static int run(const struct call *call, struct error *err)
{
	create_launch(call->args)->detach = true;
	scoped_container container = CONTAINER(call->rt, call->operands.items[0]);
	struct child init = CHILD_NONE;
	int status = create_from_call(call, &container, &init, err);
	/* Printing can run out of memory, so it comes while the container can still be undone. */
	if (status == 0)
		logger_flush_warnings(call->logger);
	child_close(&init);
	return status;
}

const struct command create_command = {
	.name = "create",
	.summary = "Set a container up, short of starting its program",
	TAKES_ID,
	.options = options,
	.args_size = sizeof(struct create_args),
	.launch = create_launch,
	.run = run,
};
