/* `cleat check --bundle`: takes the steps of create that only look, and goes on past each that fails. */
#include "diagnose/check/check.h"

#include <sched.h>
#include <string.h>

#include "config/hooks.h"
#include "container/bundle.h"
#include "diagnose/check/probes.h"
#include "diagnose/check/pruning.h"
#include "sys/json_file.h"
#include "sys/text/path.h"

/* The checks of one bundle. */
struct review {
	const struct runtime *rt;
	const struct findings *capabilities;
	struct problems *problems;
	struct pruning *pruning;
	struct error err; /* for the step at hand */
};

/* Takes the result of a step that was given review->err. A failure becomes a problem. */
static void judge(struct review *review, int result)
{
	if (result < 0)
		problems_add(review->problems, &review->err);
	review->err = (struct error){ 0 };
}

static void add_wrong_value(void *problems, const struct oci_error *cause)
{
	struct error err = { 0 };
	error_set(&err, cause->missing ? ERROR_MISSING_VALUE : ERROR_INVALID_VALUE, 0, cause->path, "%s",
		  cause->message);
	problems_add(problems, &err);
}

static void add_unknown_key(void *problems, const char *path, const char *closest)
{
	struct error err = { 0 };
	error_set(&err, ERROR_UNKNOWN_KEY, 0, path, "unknown key, which would be ignored");
	if (closest)
		suggest(&err, "did you mean %s?", closest);
	else
		suggest(&err, "remove it");
	problems_add_once(problems, &err);
}

/* Reads what it can of the config, leaving out each wrong value. Returns whether that is enough to plan. */
static bool read_config(struct review *review, const char *name, struct bundle *bundle)
{
	struct oci_observer observer = { add_unknown_key, add_wrong_value, review->problems };
	struct oci_error cause = { 0 };
	if (oci_read(review->rt->arena, &oci_config_schema, bundle->text, &bundle->config, &observer,
		     &cause) == 0)
		return true;
	/* An error with no path is about the text as a whole, and the observer has not heard of it. */
	if (!*cause.path) {
		judge(review, json_file_fail(&review->err, name, &cause));
		return false;
	}
	/* Every section depends on the namespaces, so without them the planner would find false faults. */
	return bundle->config.linux_.namespaces.items ||
	       !problems_touch(review->problems, "linux.namespaces");
}

static void check_mount(struct review *review, const struct bundle *bundle, const char *root, size_t index)
{
	struct oci_arena *arena = review->rt->arena;
	const char *field = oci_format(arena, "mounts[%zu]", index);
	struct mount_plan mount;
	/* The planner has reported a mount that has no plan. */
	if (mount_plan(arena, &bundle->config.mounts.items[index], field,
		       &(struct mount_request){ bundle->path, true }, &mount, &(struct error){ 0 }) < 0)
		return;
	judge(review, probe_filesystem(&mount, &review->err));
	judge(review, probe_bind_source(&mount, root, &review->err));
}

static void check_hooks(struct review *review, const struct oci_hooks *hooks)
{
	for (const struct name *kind = hook_kinds; kind->name; kind++) {
		/* The path of a startContainer hook is one inside the container. */
		if (kind->value == HOOK_START_CONTAINER)
			continue;
		const struct oci_hook_list *list = hooks_of(hooks, (enum hook_kind)kind->value);
		for_each(hook, *list)
			judge(review,
			      probe_hook(hook, FIELD("hooks.%s[%zu].path", kind->name, index_of(hook, *list)),
					 &review->err));
	}
}

/* These checks read the config as it was given, so they are made even if no part of it has a plan. */
static void check_paths(struct review *review, const struct bundle *bundle)
{
	const struct oci_config *config = &bundle->config;
	const char *root =
		path_from(review->rt->arena, bundle->path, config->root.path ? config->root.path : "");
	judge(review, probe_root(root, &review->err));
	for (size_t i = 0; i < config->mounts.count; i++)
		check_mount(review, bundle, root, i);
	check_hooks(review, &config->hooks);
}

/* For an error about the plan, whose lists lack the items that were pruned. One fault may come twice. */
static void add_plan_problem(void *context, const struct error *given)
{
	const struct review *review = context;
	struct error err = *given;
	pruning_renumber(review->pruning, &err);
	problems_add_once(review->problems, &err);
}

static void judge_plan(struct review *review, int result)
{
	if (result < 0)
		add_plan_problem(review, &review->err);
	review->err = (struct error){ 0 };
}

static void check_plan(struct review *review, const struct plan *plan)
{
	struct oci_arena *arena = review->rt->arena;
	struct error *err = &review->err;
	judge_plan(review,
		   seccomp_build(arena, &plan->process.seccomp, -1, &(struct seccomp_filter){ 0 }, err));
	judge_plan(review, probe_cgroup(arena, &plan->cgroup, err));
	judge_plan(review, probe_rlimits(&plan->process.rlimits, err));
	for_each(setting, plan->cgroup.settings)
		judge_plan(review, probe_cgroup_setting(arena, &plan->cgroup, setting, err));
	/* The errors of these two name no index, and those about different entries share a path. */
	for_each(setting, plan->sysctl)
		judge(review, probe_sysctl(plan, setting, err));
	for_each(device, plan->config->linux_.net_devices)
		judge(review, probe_net_device(device, err));
	judge_plan(review, probe_rdt(arena, &plan->rdt, err));
}

static const struct finding *find_missing(const struct findings *findings, const char *name)
{
	for_each(finding, *findings)
		if (finding->status == FINDING_MISSING && strcmp(finding->name, name) == 0)
			return finding;
	return NULL;
}

/* Makes it a problem of field if check_host has found the named capability missing. */
static void require(struct review *review, const char *field, const char *capability)
{
	const struct finding *missing = find_missing(review->capabilities, capability);
	if (!missing)
		return;
	struct error err = { 0 };
	error_set(&err, missing->code, 0, field, "%s", missing->reason);
	suggest(&err, "%s", missing->remedy);
	/* Whatever the trial ran into, it is the host that has to change. */
	if (error_kind(&err) != ERROR_KIND_HOST)
		err.code = ERROR_HOST;
	pruning_renumber(review->pruning, &err);

	/* One complaint about a section is enough, and the planner's is the more exact. */
	for_each(known, review->problems->list)
		if (problems_path_within(known->path, err.path))
			return;
	problems_add(review->problems, &err);
}

/* Compares what the plan needs with what the trials of check_host have found. */
static void check_requirements(struct review *review, const struct plan *plan)
{
	const struct oci_resources *resources = &plan->config->linux_.resources;
	if (plan->namespaces.created & CLONE_NEWUSER) {
		require(review, "linux.namespaces", "user-namespaces");
		require(review, "linux.namespaces", "proc");
	}
	if (plan->process.seccomp.enabled)
		require(review, "linux.seccomp", "seccomp");
	for_each(mount, plan->rootfs.mounts)
		if (mount->idmap != REACH_NONE)
			require(review, mount->field, "idmapped-mounts");

	/* The trials ran in other cgroups, and the one that the config names may still be delegated. */
	if (plan->cgroup.path_given && !plan->cgroup.scope)
		return;
	if (resources->memory.limit.value > 0)
		require(review, "linux.resources.memory", "cgroup-memory");
	if (resources->cpu.quota.value > 0 || resources->cpu.shares.value)
		require(review, "linux.resources.cpu", "cgroup-cpu");
	if (resources->cpu.cpus && *resources->cpu.cpus)
		require(review, "linux.resources.cpu", "cgroup-cpuset");
	if (resources->pids.limit.value > 0)
		require(review, "linux.resources.pids", "cgroup-pids");
}

static void check_program(struct review *review, const struct bundle *bundle, const struct plan *plan)
{
	/* A mount that was pruned may be the one that holds the program. */
	if (plan->rootfs.mounts.count != bundle->config.mounts.count)
		return;
	/* If either of these is wrong, the plan has a stand-in for it. */
	if (problems_touch(review->problems, "process.args") ||
	    problems_touch(review->problems, "process.cwd"))
		return;
	judge(review, probe_program(plan, &review->err));
}

/* Fails only if it cannot go on. All other faults are among the problems. */
static int review_bundle(struct review *review, const struct create_options *options, struct error *err)
{
	const char *name = NULL;
	struct bundle bundle;
	if (bundle_load(review->rt, options, &bundle, &name, err) < 0)
		return -1;
	if (!read_config(review, name, &bundle))
		return 0;
	struct plan_request request;
	if (bundle_gather_request(review->rt, options, &bundle, &request, err) < 0)
		return -1;

	struct plan plan;
	review->pruning = pruning_new(&request, review->problems);
	bool planned = pruning_plan(review->pruning, &plan);
	check_paths(review, &bundle);
	if (!planned)
		return 0;

	request.problem = add_plan_problem;
	request.context = review;
	request.log = pruning_log(review->pruning);
	plan_resolve(&request, review->rt->proc, &plan, &(struct error){ 0 });
	plan_close(&plan);
	check_plan(review, &plan);
	check_requirements(review, &plan);
	check_program(review, &bundle, &plan);
	return 0;
}

void check_bundle(struct runtime *rt, const struct create_options *options, struct check *check)
{
	check->has_bundle = true;
	check->problems = (struct problems){ rt->arena };
	/* check_host could not open the runtime, and its verdict says why. */
	if (rt->proc < 0)
		return;

	struct log warnings = problems_log(&check->problems);
	struct runtime listening = *rt;
	listening.log = &warnings;
	struct review review = { &listening, &check->capabilities, &check->problems };
	struct error err = { 0 };
	if (review_bundle(&review, options, &err) < 0)
		problems_add(&check->problems, &err);

	if (check->verdict.status == FINDING_OK && check->problems.list.count) {
		const struct error *first = &check->problems.list.items[0];
		check->verdict =
			(struct finding){ NULL, FINDING_MISSING, first->message, first->remedy, first->code };
	}
}
