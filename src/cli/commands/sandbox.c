/* `cleat sandbox`: turns the command line into a request, and is then the sandbox's keeper or its client. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/descriptors.h"
#include "cli/foreground.h"
#include "cli/kept/keep.h"
#include "cli/kept/visit.h"
#include "cli/kept/visit_report.h"
#include "libocispec/list.h"
#include "sandbox/denied.h"
#include "sandbox/keeper.h"
#include "sandbox/kept/door.h"
#include "sandbox/policy.h"
#include "sandbox/policy/presets.h"

enum { STATUS_OWN_FAILURE = 125, STATUS_CANNOT_EXECUTE = 126, STATUS_NOT_FOUND = 127 };

struct presets OCI_LIST(const struct name *);

struct sandbox_args {
	struct sandbox_settings settings;
	struct presets presets;
	struct oci_strings policies;
	const char *report;
	const char *keep, *in;
	bool print_config;
	struct launch_options launch;
};

static bool opt_preset(const struct opt_value *value, void *member, struct error *err)
{
	const struct name *preset = NULL;
	if (!opt_choice(value, &preset, err))
		return false;
	list_add(value->arena, (struct presets *)member, preset);
	return true;
}

/* Empty text is kept, for the plan to refuse: an unset shell variable must not lift a limit. */
#define READ_TEXT opt_exact_text
#define READ_LIST opt_texts
#define READ_SWITCH opt_optional_switch
#define READ_NUMBER opt_u64

static bool suggest_form(const struct sandbox_type *type, struct error *err)
{
	if (type->form_remedy)
		suggest(err, "%s", type->form_remedy);
	return false;
}

/* Each option's flag is read as its form says. If that fails, its type may know a better remedy. */
#define READER(member, flag, key, form, type, ...) \
	static bool read_##member(const struct opt_value *value, void *setting, struct error *err) \
	{ \
		return READ_##form(value, setting, err) || suggest_form(&(type), err); \
	}
SANDBOX_OPTIONS(READER)

#define ARG(member, parser) OPT_WITH(struct sandbox_args, member, parser)
#define FLAG(member, flag, policy_key, form, type, uses, value, help) \
	{ flag, 0, value, help, ARG(settings.member, read_##member), .key = (policy_key) },
/* clang-format off */
static const struct opt options[] = {
	SANDBOX_OPTIONS(FLAG)
	{ "keep", 0, "NAME", "make a sandbox that stays, and run nothing yet", ARG(keep, opt_exact_text) },
	{ "in", 0, "NAME", "run the command in that kept sandbox", ARG(in, opt_exact_text) },
	{ "preset", 0, "NAME", "start from a policy that comes with cleat", ARG(presets, opt_preset),
	  sandbox_presets },
	{ "policy", 0, "FILE", "read settings from JSON; later files and flags win", ARG(policies, opt_texts) },
	{ "print-config", 0, NULL, "print the OCI config and run nothing", ARG(print_config, opt_switch) },
	{ "report", 0, "FILE", "write how it ended to FILE, as JSON", ARG(report, opt_exact_text) },
	{ 0 },
};
/* clang-format on */

/* The sandbox heads an error with a policy key, but this caller wrote the flag. */
static void name_flag(const struct sandbox_origin *flags, struct error *err)
{
	(void)flags;
	error_relabel(err, sandbox_option_find(err->path)->flag);
}

static enum sandbox_use choose_use(const struct sandbox_args *args)
{
	if (args->in)
		return USE_IN;
	return args->keep ? USE_KEEP : USE_ONCE;
}

static int make_request(const struct call *call, int report, struct sandbox_request *request,
			struct error *err)
{
	const struct sandbox_args *args = call->args;
	struct oci_arena *arena = call->rt->arena;
	*request = (struct sandbox_request){
		.command = call->operands,
		.environment = (const char *const *)environ,
		.umask = umask(022), /* the only way to read it is to set it */
		.report = report,
		.use = choose_use(args),
	};
	for_each(preset, args->presets) {
		struct sandbox_origin *policy = oci_new(arena, struct sandbox_origin, 1);
		if (sandbox_preset_load(arena, request->environment, *preset, policy, err) < 0)
			return -1;
		list_add(arena, &request->origins, policy);
	}
	for_each(path, args->policies) {
		struct sandbox_origin *policy = oci_new(arena, struct sandbox_origin, 1);
		if (sandbox_policy_load(arena, request->environment, *path, policy, err) < 0)
			return -1;
		list_add(arena, &request->origins, policy);
	}
	struct sandbox_origin *flags = oci_new(arena, struct sandbox_origin, 1);
	*flags = (struct sandbox_origin){ .settings = args->settings, .reword = name_flag };
	list_add(arena, &request->origins, flags);
	return 0;
}

static void flush_warnings(void *logger)
{
	logger_flush_warnings(logger);
}

static int print_config(const struct sandbox *sandbox, struct error *err)
{
	/* The config may be run with another --root, and its mask would not hide a folder that is missing. */
	if (sandbox->plan->view.hides_state_folder && keeper_make_state_folder(sandbox, err) < 0)
		return -1;
	puts(sandbox->backend->describe(sandbox->box));
	return 0;
}

/* Which descriptors a policy passes is known only once it has been read. */
static bool may_pass_fds(const void *context)
{
	const struct sandbox_args *args = context;
	return args->settings.pass_fd.count || args->policies.count;
}

static int run_once(const struct call *call, struct sandbox *sandbox, bool measures, struct ending *ending,
		    struct error *err)
{
	struct keeper_request request = {
		.streams = STREAMS_STANDARD,
		.measures = measures,
		.started = flush_warnings,
		.context = call->logger,
	};
	struct supervisor *supervisor = foreground_begin(call, false, err);
	if (!supervisor)
		return -1;
	if (keeper_run(supervisor, sandbox, &request, ending, err) < 0)
		return -1;
	return ending_exit_status(ending);
}

/* Returns the exit status, or -1. */
static int confine(const struct call *call, struct report *report, struct ending *ending, struct error *err)
{
	const struct sandbox_args *args = call->args;
	struct sandbox_request wanted;
	if (make_request(call, report->fd, &wanted, err) < 0)
		return -1;
	const struct sandbox_plan *plan = sandbox_plan(call->rt, &wanted, err);
	struct sandbox sandbox;
	if (!plan || backend_choose(call->rt, plan, &sandbox, err) < 0)
		return -1;
	if (args->print_config)
		return print_config(&sandbox, err);

	if (may_pass_fds(args) &&
	    descriptors_close_unpassed(call->rt->proc, plan->command.passed_fds, err) < 0)
		return -1;
	int status = args->keep ? keep_run(call, args->keep, &sandbox, report, ending, err)
				: run_once(call, &sandbox, report->fd >= 0, ending, err);
	report->isolation = sandbox.backend->isolation;
	return status;
}

/* Returns the exit status, or -1. The report is opened even if there is no such sandbox, to say so. */
static int visit(const struct call *call, struct report *report, struct visit_result *result,
		 struct error *err)
{
	const struct sandbox_args *args = call->args;
	struct error unreached = { 0 };
	scoped_fd keeper = door_connect(call->rt, args->in, &unreached);
	struct sandbox_request request;
	if (visit_report_open(call->rt, keeper, args->report, report, err) < 0)
		return -1;
	if (keeper < 0)
		return error_accept(err, &unreached);
	if (make_request(call, report->fd, &request, err) < 0)
		return -1;
	return visit_run(call, args->in, keeper, &request, result, err);
}

/* It is written as a report is, so that a reader who stalls cannot keep cleat from ending. */
static void print_why(const struct call *call, const char *text)
{
	const struct report standard_error = { STDERR_FILENO, .is_stream = true, "/dev/stderr" };
	if (text)
		report_write_text(call->rt->arena, &standard_error, text, &(struct error){ 0 });
}

/* Returns the exit status, or -1. Either way the report has been written, if it could be opened. */
static int run_and_report(const struct call *call, struct error *err)
{
	const struct sandbox_args *args = call->args;
	struct ending ending = { 0 };
	scoped_report report = { .fd = -1 };
	struct visit_result visited = { 0 };
	if (!args->in && report_open(args->print_config ? NULL : args->report, &report, err) < 0)
		return -1;
	int status = args->in ? visit(call, &report, &visited, err) : confine(call, &report, &ending, err);
	foreground_end(); /* the terminal may still be raw */
	if (status >= 0)
		print_why(call, args->in ? visited.why : denied_describe(call->rt->arena, &ending));
	if (status < 0 || !visited.report)
		return foreground_account(call, &report, &ending, status, err);
	return report_write_text(call->rt->arena, &report, visited.report, err) < 0 ? -1 : status;
}

/* A command that cannot be started gets the status that a shell would give it. */
static int failure_status(const struct error *err)
{
	switch (err->code) {
	case ERROR_PROGRAM_NOT_FOUND:
	case ERROR_INTERPRETER_NOT_FOUND:
	case ERROR_SCRIPT_HAS_CRLF:
		return STATUS_NOT_FOUND;
	case ERROR_PROGRAM_NOT_EXECUTABLE:
		return STATUS_CANNOT_EXECUTE;
	default:
		return STATUS_OWN_FAILURE;
	}
}

/*
 * Init is a copy of this process, so the sandbox could read our command line in /proc/1/cmdline. Every URL
 * before the command loses its user and password there, as the flag may have been given more than once.
 */
static void hide_passwords(const struct call *call)
{
	struct sandbox_args *args = call->args;
	const char *url = args->settings.upstream_proxy;
	if (!url)
		return;
	args->settings.upstream_proxy = oci_copy(call->rt->arena, url, strlen(url));
	for (char *const *word = call->argv + 1; *word; word++) {
		const char *flag = *word + strspn(*word, "-");
		if (call->operands.count && *word == call->operands.items[0])
			return;
		if (flag == *word || strncmp(flag, "upstream-proxy", strlen("upstream-proxy")) != 0)
			continue;
		char *value = strchr(*word, '=') ? strchr(*word, '=') + 1 : word[1];
		const char *at = value ? strrchr(value, '@') : NULL;
		if (at)
			memset(value, '*', (size_t)(at - value));
	}
}

static int check_usage(const struct call *call, struct error *err)
{
	const struct sandbox_args *args = call->args;
	if (!call->operands.count && !args->policies.count && !args->keep) {
		suggest(err, "see cleat sandbox --help");
		return fail(err, ERROR_BAD_USAGE, "sandbox needs -- COMMAND [ARG...]");
	}
	if (args->in && (args->keep || args->print_config)) {
		suggest(err, "make the sandbox with --keep first, and then use it with --in");
		return fail(err, ERROR_BAD_USAGE, "--in does not go with %s",
			    args->keep ? "--keep" : "--print-config");
	}
	const char *name = args->in ? args->in : args->keep;
	if (name && store_check_id(name, err) < 0)
		return fail_within_field(err, args->in ? "--in" : "--keep");
	return 0;
}

static int run(const struct call *call, struct error *err)
{
	hide_passwords(call);
	if (check_usage(call, err) < 0)
		return -1;
	int status = run_and_report(call, err);
	if (status >= 0 || failure_status(err) == STATUS_OWN_FAILURE)
		return status;
	logger_error(call->logger, err);
	return failure_status(err);
}

static struct launch_options *launch(void *args)
{
	return &((struct sandbox_args *)args)->launch;
}

const struct command sandbox_command = {
	.name = "sandbox",
	.summary = "Confine a command, with no image or bundle",
	.operands = "[-- COMMAND [ARG...]]",
	.max_operands = ANY_NUMBER,
	.options = options,
	.args_size = sizeof(struct sandbox_args),
	.options_end_at_id = true,
	.claims_root_later = true,
	.failure_status = STATUS_OWN_FAILURE,
	.usage_status = STATUS_OWN_FAILURE,
	.launch = launch,
	.may_pass_fds = may_pass_fds,
	.run = run,
};
