#include <stdlib.h>

#include "checkpoint/criu/criu.h"
#include "cli/commands/checkpoint.h"
#include "cli/foreground.h"

struct restore_args {
	struct create_options create;
	struct restore_options restore;
	bool no_subreaper;
	const struct name *empty_ns;
};

#define ARG(member) OPT(struct restore_args, member)
#define IMAGE_ARG(member) ARG(restore.images.member)

static const struct opt options[] = {
	{ "bundle", 'b', "DIR", "the bundle (default: the current folder)", ARG(create.bundle) },
	{ "detach", 'd', NULL, "return once the container runs", ARG(create.launch.detach) },
	{ "pid-file", 0, "PATH", "write the process's pid to PATH", ARG(create.launch.pid_file) },
	{ "console-socket", 0, "SOCKET", "send the terminal's master side to SOCKET",
	  ARG(create.launch.console_socket) },
	IMAGE_OPTIONS(IMAGE_ARG, ARG(empty_ns)),
	{ "lsm-profile", 0, "MODULE:LABEL", "confine the processes with this instead",
	  ARG(restore.lsm_profile) },
	{ "lsm-mount-context", 0, "LABEL", "give the mounts this SELinux label instead",
	  ARG(restore.lsm_mount_context) },
	{ "no-pivot", 0, NULL, "accepted as by run; CRIU always pivots", ARG(create.no_pivot) },
	{ "no-subreaper", 0, NULL, "do not adopt the container's orphans", ARG(no_subreaper) },
	{ 0 },
};

static int run(const struct call *call, struct error *err)
{
	struct restore_args *args = call->args;
	const char *notify_socket = getenv("NOTIFY_SOCKET");
	args->create.id = call->operands.items[0];
	args->create.launch.streams = STREAMS_STANDARD;
	args->create.notify_socket = notify_socket && *notify_socket ? notify_socket : NULL;
	args->restore.images.search_path = getenv("PATH");

	bool detach = args->create.launch.detach;
	scoped_container container = CONTAINER(call->rt, args->create.id);
	struct child init = CHILD_NONE;
	if (!detach && !foreground_begin(call, !args->no_subreaper, err))
		return -1;
	if (container_restore(&container, &args->create, &args->restore, &init, err) < 0)
		return -1;
	int status = detach ? 0 : foreground_wait(call, &init, err);
	if (!detach)
		foreground_discard(&container);
	child_close(&init);
	return status;
}

const struct command restore_command = {
	.name = "restore",
	.summary = "Make a running container from a checkpoint",
	TAKES_ID,
	.options = options,
	.args_size = sizeof(struct restore_args),
	.built = &criu_built,
	.run = run,
};
