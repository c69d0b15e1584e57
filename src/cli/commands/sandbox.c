#include <stdio.h>
#include <string.h>

#include "cli/foreground.h"
#include "sandbox/backend/namespaces.h"

enum { STATUS_OWN_FAILURE = 125, STATUS_CANNOT_EXECUTE = 126, STATUS_NOT_FOUND = 127 };

struct sandbox_args {
	struct sandbox_settings settings;
	const char *policy, *report;
	bool print_config;
	struct launch_options launch;
};

/* A later one would drop what an earlier one denies. */
static bool opt_policy(const struct opt_value *value, void *member, struct error *err)
{
	if (!*(const char **)member)
		return opt_exact_text(value, member, err);
	suggest(err, "give only one policy, and add to it with flags");
	return false;
}

static bool opt_pids(const struct opt_value *value, void *member, struct error *err)
{
	if (opt_u64(value, member, err))
		return true;
	suggest(err, "give a whole number from 1 to %d", SANDBOX_MOST_PIDS);
	return false;
}

#define ARG(member) OPT(struct sandbox_args, member)
/* An unset shell variable must not lift a limit, so empty text stays, to be refused later. */
#define TEXT(member) OPT_WITH(struct sandbox_args, member, opt_exact_text)
static const struct opt options[] = {
	{ "ro", 0, "SRC[:DEST]", "share a file or folder, read-only", ARG(settings.ro) },
	{ "rw", 0, "SRC[:DEST]", "share a file or folder, writable", ARG(settings.rw) },
	{ "deny", 0, "PATH", "hide a path that would be shared", ARG(settings.deny) },
	{ "rootfs", 0, "DIR", "show DIR in place of the host's system folders", TEXT(settings.rootfs) },
	{ "cwd", 0, "DIR", "start there (default: the current folder if shared, or /tmp)",
	  TEXT(settings.cwd) },
	{ "env", 0, "NAME[=VALUE]", "set a variable, or pass on the caller's", ARG(settings.env) },
	{ "network", 0, "none|host", "the network to use (default: none)", TEXT(settings.network) },
	{ "tty", 0, NULL, "give the command a terminal of its own", ARG(settings.tty) },
	{ "timeout", 0, "TIME", "end it after this long, such as 0.5s", TEXT(settings.timeout) },
	{ "cpu-time", 0, "TIME", "limit the CPU time of all its processes", TEXT(settings.cpu_time) },
	{ "memory", 0, "SIZE", "limit their memory and /tmp, such as 64M", TEXT(settings.memory) },
	{ "pids", 0, "N", "limit their number, threads included",
	  OPT_WITH(struct sandbox_args, settings.pids, opt_pids) },
	{ "output-limit", 0, "SIZE", "limit standard output and error together",
	  TEXT(settings.output_limit) },
	{ "require-isolation", 0, "LEVEL", "refuse to run below namespaces or hardware",
	  TEXT(settings.require_isolation) },
	{ "policy", 0, "FILE", "read these settings from JSON; flags win",
	  OPT_WITH(struct sandbox_args, policy, opt_policy) },
	{ "print-config", 0, NULL, "print the OCI config and run nothing", ARG(print_config) },
	{ "report", 0, "FILE", "write how it ended to FILE, as JSON", TEXT(report) },
	{ 0 },
};

static int confine(const struct call *call, const struct sandbox_settings *policy, int report,
		   struct ending *ending, struct error *err)
{
	const struct sandbox_args *args = call->args;
	struct sandbox_settings settings = args->settings;
	struct oci_config config;
	sandbox_settings_merge(call->rt->arena, policy, &settings);
	if (sandbox_configure(call->rt, &settings, call->operands, report, &config, err) < 0)
		return -1;
	if (args->print_config) {
		puts(oci_write(call->rt->arena, &oci_config_schema, &config, OCI_INDENTED).bytes);
		return 0;
	}

	scoped_container container = CONTAINER(call->rt, NULL);
	struct child init = CHILD_NONE;
	if (!foreground_begin(call, false, err) ||
	    sandbox_create(&container, &config, report >= 0, &init, err) < 0)
		return -1;
	int status = foreground_run(call, &container, &init, report >= 0 ? ending : NULL, err);
	foreground_discard(&container);
	child_close(&init);
	return status;
}

static int run(const struct call *call, struct error *err)
{
	const struct sandbox_args *args = call->args;
	struct ending ending = { 0 };
	scoped_result_file report = { .fd = -1 };
	if (result_open(args->print_config ? NULL : args->report, &report, err) < 0)
		return -1;
	struct sandbox_settings policy = { 0 };
	int status = args->policy ? sandbox_policy_load(call->rt->arena, args->policy, &policy, err) : 0;
	if (status == 0)
		status = confine(call, &policy, report.fd, &ending, err);

	bool program_at_fault = status < 0 && strcmp(err->path, "process.args[0]") == 0;
	if (status < 0) {
		sandbox_reword(err);
		sandbox_policy_blame(args->policy, &policy, &args->settings, err);
	}
	status = foreground_account(call, &report, &ending, status, err);
	if (!program_at_fault)
		return status;
	logger_error(call->logger, err);
	return err->number == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

static struct launch_options *launch(void *args)
{
	return &((struct sandbox_args *)args)->launch;
}

const struct command sandbox_command = {
	.name = "sandbox",
	.summary = "Confine a command, with no image or bundle",
	.operands = "-- COMMAND [ARG...]",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.options = options,
	.args_size = sizeof(struct sandbox_args),
	.options_end_at_id = true,
	.failure_status = STATUS_OWN_FAILURE,
	.usage_status = STATUS_OWN_FAILURE,
	.launch = launch,
	.run = run,
};
