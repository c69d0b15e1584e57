#include "cli/foreground.h"
#include "cli/options/launch.h"
#include "cli/output/completion.h"
#include "sys/text/number.h"

struct exec_user {
	struct oci_u32 uid, gid;
};

struct exec_args {
	struct exec_options exec;
	struct exec_user user;
};

static bool scan_id(const char **text, struct oci_u32 *id)
{
	/* To the kernel, the highest id means "leave it as it is". */
	uint64_t number = 0;
	id->set = number_scan(text, UINT32_MAX - 1, &number);
	id->value = (uint32_t)number;
	return id->set;
}

static bool opt_user(const struct opt_value *value, void *member, struct error *err)
{
	struct exec_user *user = member;
	*user = (struct exec_user){ 0 };
	const char *text = value->text;
	if (scan_id(&text, &user->uid) &&
	    (!*text || (*text++ == ':' && scan_id(&text, &user->gid) && !*text)))
		return true;
	suggest(err, "give UID or UID:GID, as numbers");
	return false;
}

#define ARG(member) OPT(struct exec_args, exec.member)
#define LAUNCH_ARG(member) ARG(launch.member)
static const struct opt options[] = {
	{ "process", 'p', "FILE", "take the process from FILE, not from the config", ARG(process_file) },
	{ "detach", 'd', NULL, "return once the program has started", LAUNCH_ARG(detach) },
	{ "tty", 't', NULL, "give the process a terminal", ARG(terminal) },
	{ "cwd", 0, "DIR", "the working folder, in the container", ARG(cwd) },
	{ "env", 'e', "NAME=VALUE", "set a variable (repeatable)", ARG(env) },
	{ "user", 'u', "UID[:GID]", "run as this user", OPT_WITH(struct exec_args, user, opt_user) },
	{ "additional-gids", 'g', "GID", "add a group (repeatable)", ARG(additional_gids) },
	{ "cap", 'c', "NAME", "add a capability, such as CAP_KILL (repeatable)", ARG(capabilities) },
	{ "no-new-privs", 0, NULL, "forbid gaining privileges through execve", ARG(no_new_privileges) },
	{ "process-label", 0, "LABEL", "the SELinux label", ARG(selinux_label) },
	{ "apparmor", 0, "PROFILE", "the AppArmor profile", ARG(apparmor_profile) },
	{ "cgroup", 0, "[CONTROLLER:]PATH", "join an existing sub-cgroup (repeatable)", ARG(cgroups) },
	{ "ignore-paused", 0, NULL, "go ahead even if the container is paused", ARG(ignore_paused) },
	LAUNCH_OPTIONS(LAUNCH_ARG),
	{ 0 },
};

static struct launch_options *launch(void *args)
{
	return &((struct exec_args *)args)->exec.launch;
}

static int run(const struct call *call, struct error *err)
{
	struct exec_args *args = call->args;
	struct exec_options *exec = &args->exec;
	exec->id = call->operands.items[0];
	exec->launch.streams = STREAMS_STANDARD;
	exec->uid = args->user.uid;
	exec->gid = args->user.gid;
	if (call->operands.count > 1) {
		exec->args = (struct oci_strings){ call->operands.items + 1, call->operands.count - 1 };
	} else if (!exec->process_file) {
		suggest(err, "give a command after the ID, or use --process");
		return fail(err, ERROR_BAD_USAGE, "exec args cannot be empty");
	}

	if (!exec->launch.detach && !foreground_begin(call, false, err))
		return -1;
	struct child process = CHILD_NONE;
	if (container_exec(call->rt, exec, &process, err) < 0)
		return -1;
	int status = exec->launch.detach ? 0 : foreground_wait(call, &process, err);
	child_close(&process);
	return status;
}

const struct command exec_command = {
	.name = "exec",
	.summary = "Run another program in a container",
	.operands = "ID [COMMAND [ARG...]]",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.options = options,
	.args_size = sizeof(struct exec_args),
	.options_end_at_id = true,
	.failure_status = 255, /* callers tell it from the program's own 1 */
	.launch = launch,
	.complete = completion_offer_ids,
	.run = run,
};
