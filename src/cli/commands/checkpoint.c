#include "cli/commands/checkpoint.h"

#include <stdlib.h>

#include "checkpoint/criu/criu.h"
#include "cli/output/completion.h"

struct checkpoint_args {
	struct checkpoint_options checkpoint;
	const struct name *empty_ns;
};

const struct name empty_namespaces[] = { { "network", 0 }, { 0 } };

#define ARG(member) OPT(struct checkpoint_args, checkpoint.member)
#define IMAGE_ARG(member) ARG(images.member)

static const struct opt options[] = {
	IMAGE_OPTIONS(IMAGE_ARG, OPT(struct checkpoint_args, empty_ns)),
	{ "leave-running", 0, NULL, "let the container go on", ARG(leave_running) },
	{ "pre-dump", 0, NULL, "save only memory, and let the container go on", ARG(pre_dump) },
	{ "parent-path", 0, "DIR", "save only changes since this dump, as seen from the images",
	  ARG(parent_path) },
	{ "tcp-skip-in-flight", 0, NULL, "drop connections that are not yet accepted",
	  ARG(tcp_skip_in_flight) },
	{ "link-remap", 0, NULL, "keep open files that were unlinked, through new links", ARG(link_remap) },
	{ "page-server", 0, "ADDRESS:PORT", "send memory there, or serve lazy pages there",
	  ARG(page_server) },
	{ "status-fd", 0, "FD", "write a byte to FD once lazy pages are served", ARG(status_fd) },
	{ 0 },
};

static int run(const struct call *call, struct error *err)
{
	struct checkpoint_args *args = call->args;
	args->checkpoint.id = call->operands.items[0];
	args->checkpoint.images.search_path = getenv("PATH");
	return container_checkpoint(call->rt, &args->checkpoint, err);
}

const struct command checkpoint_command = {
	.name = "checkpoint",
	.summary = "Save a running container to files, and delete it",
	TAKES_ID,
	.options = options,
	.args_size = sizeof(struct checkpoint_args),
	.built = &criu_built,
	.complete = completion_offer_ids,
	.run = run,
};
