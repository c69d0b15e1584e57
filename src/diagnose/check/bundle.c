#include "diagnose/check/check.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/hooks.h"
#include "diagnose/check/probes.h"
#include "diagnose/check/problems.h"
#include "diagnose/check/trial.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/text/path.h"

/* Reports err if result says so, and clears it for the next check. */
static void judge(struct collector *collector, int result, struct error *err)
{
	if (result < 0)
		problems_add(collector, err);
	*err = (struct error){ 0 };
}

static int check_path(const char *field, const char *path, int mode, int flags, struct error *err)
{
	if (faccessat(AT_FDCWD, path, mode, AT_EACCESS | flags) == 0)
		return 0;
	return fail_errno_at(err, ERROR_PATH_UNUSABLE, field, "cannot use %s", path);
}

static int check_root(const char *path, struct error *err)
{
	scoped_fd root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return root < 0 ? fail_errno_at(err, ERROR_PATH_UNUSABLE, "root.path", "cannot use %s", path) : 0;
}

/* From the config as it was given, so that the indexes are its own. */
static void check_given(struct collector *collector, const struct bundle *bundle)
{
	const struct oci_config *config = &bundle->config;
	struct oci_arena *arena = collector->arena;
	struct error err = { 0 };
	const char *root = path_from(arena, bundle->path, config->root.path ? config->root.path : "");
	judge(collector, check_root(root, &err), &err);

	for_each(spec, config->mounts) {
		struct mount_plan mount;
		const char *field = oci_format(arena, "mounts[%zu]", index_of(spec, config->mounts));
		if (mount_plan(arena, spec, field, &(struct mount_request){ bundle->path, true }, &mount,
			       &(struct error){ 0 }) < 0)
			continue;
		judge(collector, probe_filesystem(&mount, &err), &err);
		/* A source inside the root may be on an earlier mount. */
		if (mount.kind == MOUNT_BIND && (strcmp(root, "/") == 0 || !path_below(mount.source, root)))
			judge(collector,
			      check_path(oci_format(arena, "%s.source", field), mount.source, F_OK,
					 mount.source_nofollow ? AT_SYMLINK_NOFOLLOW : 0, &err),
			      &err);
	}

	for (const struct name *kind = hook_kinds; kind->name; kind++) {
		const struct oci_hook_list *list = hooks_of(&config->hooks, (enum hook_kind)kind->value);
		for_each(hook, *list)
			if (kind->value != HOOK_START_CONTAINER && hook->path && *hook->path == '/')
				judge(collector,
				      check_path(oci_format(arena, "hooks.%s[%zu].path", kind->name,
							    index_of(hook, *list)),
						 hook->path, X_OK, 0, &err),
				      &err);
	}
}

static int try_raising(const void *context, struct error *err)
{
	const struct rlimits_plan *plan = context;
	scoped_fd proc = procfs_open_root(err);
	return proc < 0 ? -1 : rlimits_raise(plan, proc, 0, err);
}

/* The steps of create that only look. */
static void check_plan(struct collector *collector, const struct runtime *rt, const struct plan *plan)
{
	struct error err = { 0 };
	struct seccomp_filter filter;
	struct cgroup_record cgroup;
	struct rdt_record rdt;
	judge(collector, seccomp_build(rt->arena, &plan->process.seccomp, -1, &filter, &err), &err);
	int chosen = cgroup_choose(rt->arena, &plan->cgroup, &cgroup, &err);
	judge(collector, chosen < 0 ? -1 : cgroup_claim(rt->arena, &plan->cgroup, &cgroup, &err), &err);
	judge(collector, trial_in_child(try_raising, &plan->process.rlimits, &err), &err);
	for_each(setting, plan->cgroup.settings)
		judge(collector, probe_cgroup_setting(rt->arena, &plan->cgroup, setting, &err), &err);
	for_each(setting, plan->sysctl)
		judge(collector, probe_sysctl(plan, setting, &err), &err);
	for_each(device, plan->config->linux_.net_devices)
		judge(collector, probe_net_device(device, &err), &err);
	if (plan->rdt.enabled) {
		const char *mount = rdt_find_mount(&err);
		judge(collector, mount ? rdt_claim(rt->arena, &plan->rdt, mount, &rdt, &err) : -1, &err);
	}
}

static void need(struct collector *collector, const struct check *check, const char *field, const char *name)
{
	for_each(finding, check->capabilities) {
		if (strcmp(finding->name, name) != 0 || strcmp(finding->status, FINDING_MISSING) != 0)
			continue;
		/* One complaint about a section is enough, and the planner's is the more exact. */
		for_each(known, *collector->problems)
			if (strncmp(known->path, field, strlen(field)) == 0)
				return;
		struct error err = { 0 };
		error_set(&err, ERROR_HOST, 0, field, "%s", finding->reason);
		suggest(&err, "%s", finding->remedy);
		problems_add(collector, &err);
	}
}

/* What only the trials of check_host can tell. */
static void check_needs(struct collector *collector, const struct check *check, const struct plan *plan)
{
	const struct oci_resources *resources = &plan->config->linux_.resources;
	if (plan->namespaces.created & CLONE_NEWUSER) {
		need(collector, check, "linux.namespaces", "user-namespaces");
		need(collector, check, "linux.namespaces", "proc");
	}
	if (plan->process.seccomp.enabled)
		need(collector, check, "linux.seccomp", "seccomp");
	for_each(mount, plan->rootfs.mounts)
		if (mount->idmap != REACH_NONE)
			need(collector, check, mount->field, "idmapped-mounts");

	/* The trials ran elsewhere, and this cgroup may be delegated where theirs are not. */
	if (plan->cgroup.path_given && !plan->cgroup.scope)
		return;
	if (resources->memory.limit.value > 0)
		need(collector, check, "linux.resources.memory", "cgroup-memory");
	if (resources->cpu.quota.value > 0 || resources->cpu.shares.value)
		need(collector, check, "linux.resources.cpu", "cgroup-cpu");
	if (resources->cpu.cpus && *resources->cpu.cpus)
		need(collector, check, "linux.resources.cpu", "cgroup-cpuset");
	if (resources->pids.limit.value > 0)
		need(collector, check, "linux.resources.pids", "cgroup-pids");
}

static int collect(struct collector *collector, const struct runtime *rt,
		   const struct create_options *options, const struct check *check, struct error *err)
{
	const char *name = NULL;
	struct bundle bundle;
	struct plan_request request;
	struct plan plan;
	if (bundle_load(rt, options, &bundle, &name, err) < 0)
		return -1;
	if (!problems_parse(collector, name, &bundle))
		return 0;
	if (bundle_request_plan(rt, options, &bundle, &request, err) < 0)
		return -1;
	bool planned = problems_plan(collector, request, &plan);
	check_given(collector, &bundle);
	if (planned) {
		request.problem = problems_add;
		request.context = collector;
		plan_resolve(&request, rt->proc, &plan, &(struct error){ 0 });
		plan_close(&plan);
		check_plan(collector, rt, &plan);
		check_needs(collector, check, &plan);
	}
	/* The plan's command may be a stand-in, and a mount that it lacks may be the one with the program. */
	if (!planned || plan.rootfs.mounts.count != bundle.config.mounts.count ||
	    problems_touch(collector, "process.args") || problems_touch(collector, "process.cwd"))
		return 0;
	return probe_program(&plan, err);
}

void check_bundle(struct runtime *rt, const struct create_options *options, struct check *check)
{
	check->problems.items = oci_new(rt->arena, struct error, MAX_PROBLEMS);
	if (rt->proc < 0)
		return;
	struct collector collector = { rt->arena, &check->problems };
	struct runtime listening = *rt;
	listening.log = &(struct log){ problems_add_warning, &collector };
	struct error err = { 0 };
	judge(&collector, collect(&collector, &listening, options, check, &err), &err);

	if (check->supported && check->problems.count) {
		check->supported = false;
		check->reason = check->problems.items->message;
		check->remedy = check->problems.items->remedy;
	}
}
