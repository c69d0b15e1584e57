#include "sandbox/plan.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "libocispec/list.h"
#include "sandbox/passed_fds.h"
#include "sandbox/plan_command.h"
#include "sandbox/policy/project.h"
#include "sandbox/view_plan.h"
#include "sys/procfs.h"
#include "sys/text/path.h"

enum { DEFAULT_SCRATCH_SIZE = 256 << 20 };

static struct sandbox_limit plan_limit(struct sandbox_values values)
{
	struct sandbox_value value = sandbox_chosen(values);
	return (struct sandbox_limit){ values.count > 0, value.number, value.text };
}

static struct sandbox_limits plan_limits(const struct sandbox_choices *choices, bool is_kept)
{
	struct sandbox_limit memory = plan_limit(choices->memory);
	struct sandbox_limit scratch = choices->tmp_size.count ? plan_limit(choices->tmp_size) : memory;
	/* After a command has filled /tmp, a kept sandbox needs memory for the one that empties it. */
	if (is_kept && !choices->tmp_size.count)
		scratch.value /= 2;
	return (struct sandbox_limits){
		.timeout = plan_limit(choices->timeout),
		.cpu_time = plan_limit(choices->cpu_time),
		.idle_timeout = plan_limit(choices->idle_timeout),
		.kill_after = plan_limit(choices->kill_after),
		.memory = memory,
		.output = plan_limit(choices->output_limit),
		.pids = plan_limit(choices->pids),
		.stack = plan_limit(choices->stack),
		.file_size = plan_limit(choices->file_size),
		.open_files = plan_limit(choices->open_files),
		.cpus = sandbox_chosen(choices->cpus).text,
		.scratch_size = scratch.set ? scratch.value : DEFAULT_SCRATCH_SIZE,
	};
}

/* *path stays null if there is no report, or if it goes to a pipe or a socket, which have no path. */
static int locate_report(const struct runtime *rt, int report, const char **path, struct error *err)
{
	char real[PATH_MAX];
	if (report < 0)
		return 0;
	if (procfs_fd_path(rt->proc, report, real, sizeof(real)) < 0)
		return fail_errno_at(err, ERROR_SYSTEM, "--report", "cannot find where the file is");
	if (*real == '/')
		*path = oci_copy(rt->arena, real, strlen(real));
	return 0;
}

static int plan_view(const struct runtime *rt, int report, struct sandbox_plan *plan, struct error *err)
{
	struct locator locator = { rt->arena };
	struct location state_folder = locate_on_host(&locator, rt->root);
	plan->state_folder = state_folder.path;
	plan->lacks_state_folder = !location_exists(&state_folder);
	struct view_request request = {
		.locator = &locator,
		.log = rt->log,
		.proc = rt->proc,
		.choices = &plan->choices,
		.host_network = plan->network == NETWORK_HOST,
		.has_relay = plan->traffic.rules.count,
		.state_folder = state_folder.path,
		.fallback_owner = rt->host.uid != 0 && !rt->root_is_in_tmp ? &rt->host : NULL,
	};
	if (locate_report(rt, report, &request.report, err) < 0)
		return -1;
	return view_plan(&request, &plan->view, &plan->command.cwd, err);
}

/* The sandbox's own file goes over that of a share or a rootfs, in which no mount point may be made. */
static int check_resolv_conf(struct oci_arena *arena, const struct sandbox_plan *plan, struct error *err)
{
	if (!plan->traffic.rules.count)
		return 0;
	struct location file = locate_in_view(arena, &plan->view, "/etc/resolv.conf");
	if (!file.host_path || location_exists(&file))
		return 0;
	suggest(err, "create it there, as an empty file");
	error_set(err, ERROR_PATH_UNUSABLE, 0, NULL, "names cannot be resolved without the file %s",
		  file.host_path);
	return sandbox_blame_option(&plan->choices, "allow", err);
}

/* A policy often lies in the project that it shares. A password that a later origin overrides counts too. */
static int check_passwords(struct oci_arena *arena, const struct sandbox_plan *plan, struct error *err)
{
	for_each(entry, plan->choices.origins) {
		const struct sandbox_origin *origin = *entry;
		const char *url = origin->settings.upstream_proxy;
		if (!url || !strchr(url, '@') || !origin->path ||
		    !view_can_read(arena, &plan->view, origin->path))
			continue;
		suggest(err, "keep the policy outside the shared folders, or add --deny %s", origin->path);
		return fail_value(err, ERROR_UNSAFE, (&(struct sandbox_value){ origin, "upstreamProxy" }),
				  "the command could read the password");
	}
	return 0;
}

static int check_paths(struct oci_arena *arena, const struct sandbox_plan *plan, struct error *err)
{
	for_each(bind, plan->view.binds) {
		const char *path =
			bind->source && !sandbox_is_utf8(bind->source) ? bind->source : bind->destination;
		if (sandbox_is_utf8(path))
			continue;
		sandbox_refuse_bytes(oci_format(arena, "the path \"%s\"", path), err);
		/* Of the binds that nobody gave, only those of a rootfs can be at fault. */
		return sandbox_blame_quietly(bind->given ? bind->given->key : "rootfs", err);
	}
	for_each(path, plan->view.masks)
		if (!sandbox_is_utf8(*path)) {
			sandbox_refuse_bytes(oci_format(arena, "the path \"%s\"", *path), err);
			return sandbox_blame_quietly(plan->choices.deny.count ? "deny" : NULL, err);
		}
	if (sandbox_is_utf8(plan->command.cwd))
		return 0;
	sandbox_refuse_bytes("the path", err);
	return sandbox_blame_option(&plan->choices, "cwd", err);
}

const struct sandbox_plan *sandbox_plan(const struct runtime *rt, const struct sandbox_request *request,
					struct error *err)
{
	struct sandbox_plan *plan = oci_new(rt->arena, struct sandbox_plan, 1);
	const struct sandbox_choices *choices = &plan->choices;
	if (sandbox_choose(rt->arena, request->origins, &plan->choices, err) < 0)
		return NULL;
	if (sandbox_check_use(choices, request->use ? request->use : USE_ONCE, err) < 0)
		return NULL;
	if (project_expand(rt->arena, request->environment, &plan->choices, err) < 0)
		return NULL;

	plan->network = (enum sandbox_network)sandbox_chosen(choices->network).number;
	plan->isolation = (enum sandbox_isolation)sandbox_chosen(choices->require_isolation).number;
	plan->is_kept = request->use == USE_KEEP;
	plan->limits = plan_limits(choices, plan->is_kept);
	plan->die_with_parent = sandbox_chosen(choices->die_with_parent).number;
	plan->explains = sandbox_chosen(choices->why).number;
	for_each(permit, choices->permit)
		plan->permits |= (unsigned)permit->number;
	if (passed_fds_plan(rt->arena, choices->pass_fd, request->report, &plan->command.passed_fds, err) < 0)
		return NULL;
	if (network_plan(rt->arena, choices, &plan->traffic, err) < 0)
		return NULL;
	if (plan_view(rt, request->report, plan, err) < 0)
		return NULL;
	if (desk_plan(rt->arena, choices, &plan->view, &plan->desk, err) < 0)
		return NULL;
	if (sandbox_plan_command(rt->arena, request, choices, &plan->command, err) < 0)
		return NULL;
	if (!view_bind_holding(&plan->view, "/etc/passwd"))
		plan->account = account_plan(rt->arena, rt->host.uid == 0, &plan->command.env);
	if (check_passwords(rt->arena, plan, err) < 0)
		return NULL;
	if (check_resolv_conf(rt->arena, plan, err) < 0 || check_paths(rt->arena, plan, err) < 0)
		return NULL;
	return plan;
}

/* The lower of the two holds. A command gets the sandbox's as its own, so that reaching it is seen. */
static void bound_limit(struct sandbox_limit *own, struct sandbox_limit sandboxes)
{
	if (sandboxes.set && (!own->set || own->value > sandboxes.value))
		*own = sandboxes;
}

/* These limits are also what a program can count on having, so a higher one is not lowered but refused. */
static int inherit_limit(struct sandbox_limit *own, struct sandbox_limit sandboxes,
			 struct sandbox_values given, struct error *err)
{
	if (own->set && sandboxes.set && own->value > sandboxes.value) {
		suggest(err, "ask for at most %" PRIu64 ", or make the sandbox with more", sandboxes.value);
		return fail_value(err, ERROR_UNSAFE, list_last(&given), "that is above the sandbox's limit");
	}
	bound_limit(own, sandboxes);
	return 0;
}

static int plan_limits_in(const struct sandbox_limits *kept, struct sandbox_plan *plan, struct error *err)
{
	const struct sandbox_choices *choices = &plan->choices;
	struct sandbox_limits *limits = &plan->limits;
	*limits = plan_limits(choices, false);
	limits->scratch_size = kept->scratch_size;
	bound_limit(&limits->memory, kept->memory);
	bound_limit(&limits->pids, kept->pids);
	bound_limit(&limits->output, kept->output);
	if (inherit_limit(&limits->stack, kept->stack, choices->stack, err) < 0)
		return -1;
	if (inherit_limit(&limits->file_size, kept->file_size, choices->file_size, err) < 0)
		return -1;
	return inherit_limit(&limits->open_files, kept->open_files, choices->open_files, err);
}

/* Linux allows one listener, and only when the filter is loaded. */
static int plan_why_in(struct sandbox_plan *plan, struct error *err)
{
	struct sandbox_value why = sandbox_chosen(plan->choices.why);
	if (why.number && !plan->explains) {
		suggest(err, "give it when the sandbox is made, as with --keep");
		return fail_value(err, ERROR_CONFLICT, &why, "this sandbox is not watched");
	}
	if (why.origin)
		plan->explains = why.number;
	return 0;
}

/* Whether the folder exists is found out inside, as earlier commands may have made it. */
static const char *plan_cwd_in(struct oci_arena *arena, const struct sandbox_plan *kept, const char *folder,
			       const char *given)
{
	if (given && *given == '/')
		return given;
	const char *relative = given ? given : ".";
	const char *shown = NULL;
	if (folder && !kept->choices.cwd.count)
		shown = view_find_shown(arena, &kept->view,
					path_collapse(arena, path_from(arena, folder, relative)));
	return shown ? shown : path_from(arena, kept->command.cwd, relative);
}

const struct sandbox_plan *sandbox_plan_in(struct oci_arena *arena, const struct sandbox_plan *kept,
					   const struct sandbox_request *request, struct error *err)
{
	struct sandbox_plan *plan = oci_new(arena, struct sandbox_plan, 1);
	*plan = *kept;
	const struct sandbox_choices *choices = &plan->choices;
	if (sandbox_choose(arena, request->origins, &plan->choices, err) < 0)
		return NULL;
	if (sandbox_check_use(choices, USE_IN, err) < 0)
		return NULL;
	if (plan_limits_in(&kept->limits, plan, err) < 0 || plan_why_in(plan, err) < 0)
		return NULL;
	if (sandbox_plan_command(arena, request, choices, &plan->command, err) < 0)
		return NULL;
	plan->command.cwd = plan_cwd_in(arena, kept, request->folder, sandbox_chosen(choices->cwd).text);
	return plan;
}
