#include "config/plan.h"

#include <sched.h>
#include <string.h>

#include "config/extensions.h"
#include "config/hooks.h"
#include "config/leniency.h"
#include "config/namespace/net_devices.h"
#include "config/process/environment.h"
#include "sys/text/path.h"

bool planner_proceed(struct planner *planner, int result)
{
	if (result == 0)
		return true;
	planner->failed = true;
	if (!planner->request->problem)
		return false;
	planner->request->problem(planner->request->context, planner->err);
	*planner->err = (struct error){ 0 };
	return true;
}

static int check_platform(const struct oci_config *config, struct error *err)
{
	if (config->vm.set)
		return fail_at(err, ERROR_UNSUPPORTED, "vm",
			       "cleat cannot isolate a container in a virtual machine");

	const char *other = config->windows.set   ? "windows"
			    : config->solaris.set ? "solaris"
			    : config->freebsd.set ? "freebsd"
			    : config->zos.set     ? "zos"
						  : NULL;
	if (other && !config->linux_.set)
		return fail_at(err, ERROR_UNSUPPORTED, other,
			       "this config is for another platform than Linux");
	return 0;
}

static int plan_command(struct oci_arena *arena, const struct oci_process *spec, struct process_plan *plan,
			struct error *err)
{
	if (!spec->args.count)
		return fail_at(err, ERROR_MISSING_VALUE, "process.args", "a program to run is required");
	if (!*spec->args.items[0])
		return fail_at(err, ERROR_INVALID_VALUE, "process.args[0]", "the executable path is empty");
	plan->args =
		(struct oci_strings){ oci_new(arena, const char *, spec->args.count + 1), spec->args.count };
	memcpy(plan->args.items, spec->args.items, spec->args.count * sizeof(*spec->args.items));

	if (!spec->cwd || !*spec->cwd)
		return fail_at(err, ERROR_MISSING_VALUE, "process.cwd", "an absolute path is required");
	plan->cwd = *spec->cwd == '/' ? spec->cwd : path_from(arena, "/", spec->cwd);
	return 0;
}

static bool plan_process_sections(struct planner *planner, bool for_exec, bool in_user_namespace,
				  struct process_plan *plan)
{
	const struct plan_request *request = planner->request;
	const struct oci_config *config = request->config;
	const struct oci_process *spec = &config->process;
	struct oci_arena *arena = request->arena;
	struct error *err = planner->err;

	leniency_warn_process(spec, request->log);
	plan->environment = environment_plan(arena, &spec->env);
	plan->no_new_privileges = spec->no_new_privileges;
	capabilities_plan(&spec->capabilities, request->host, in_user_namespace, request->log,
			  &plan->capabilities);
	return planner_proceed(planner, plan_command(arena, spec, plan, err)) &&
	       planner_proceed(planner, user_plan(&spec->user, &config->annotations,
						  in_user_namespace || request->host->in_user_namespace,
						  &plan->user, err)) &&
	       planner_proceed(planner, rlimits_plan(spec, &plan->rlimits, err)) &&
	       planner_proceed(planner, scheduling_plan(arena, spec, &config->linux_, for_exec,
							&plan->scheduling, err)) &&
	       planner_proceed(planner, landlock_plan(arena, config, &plan->landlock, err)) &&
	       planner_proceed(planner, terminal_plan(spec, &plan->terminal, err)) &&
	       planner_proceed(planner, lsm_plan(spec, for_exec ? NULL : config->linux_.mount_label,
						 &plan->lsm, err)) &&
	       planner_proceed(planner, seccomp_plan(arena, extensions_seccomp(arena, config), request->log,
						     &plan->seccomp, err));
}

int plan_process(const struct plan_request *request, bool in_user_namespace, struct process_plan *plan,
		 struct error *err)
{
	struct planner planner = { request, err };
	*plan = (struct process_plan){ 0 };
	return plan_process_sections(&planner, true, in_user_namespace, plan) && !planner.failed ? 0 : -1;
}

int plan_container(const struct plan_request *request, struct plan *plan, struct error *err)
{
	struct planner planner = { request, err };
	struct oci_arena *arena = request->arena;
	const struct oci_config *config = request->config;
	const struct oci_linux *spec = &config->linux_;
	const struct namespaces_plan *namespaces = &plan->namespaces;
	*plan = (struct plan){ .config = config };
	leniency_warn_container(config, request->log);
	if (!planner_proceed(&planner, check_platform(config, err)) ||
	    !planner_proceed(&planner, namespaces_plan(arena, config, request->host, &plan->namespaces, err)))
		return -1;

	bool in_user_namespace = namespaces_has(namespaces, CLONE_NEWUSER);
	struct mount_request mounts = { request->bundle, in_user_namespace, spec, request->host,
					request->log };
	struct cgroup_request cgroups = {
		.id = request->id,
		.config = config,
		.manager = request->cgroup_manager,
		.rootless = request->rootless_cgroups,
		.host = request->host,
		.log = request->log,
	};
	bool finished =
		plan_process_sections(&planner, false, in_user_namespace, &plan->process) &&
		planner_proceed(&planner, idmap_plan_container(config, namespaces, &plan->idmap, err)) &&
		planner_proceed(&planner, rootfs_plan(arena, config, namespaces, &mounts, request->no_pivot,
						      &plan->rootfs, err)) &&
		planner_proceed(&planner,
				sysctl_plan(arena, &spec->sysctl, namespaces, &plan->sysctl, err)) &&
		planner_proceed(&planner, net_devices_check(&spec->net_devices, namespaces, err)) &&
		planner_proceed(&planner, extensions_check(config, request->log, err)) &&
		planner_proceed(&planner, supervision_plan(&config->annotations, namespaces->created,
							   &plan->process.supervision, err)) &&
		planner_proceed(&planner, hooks_check(&config->hooks, err)) &&
		planner_proceed(&planner, rdt_plan(arena, &spec->intel_rdt, request->id, &plan->rdt, err)) &&
		planner_proceed(&planner, cgroup_plan(arena, &cgroups, request->cgroups, &plan->cgroup, err));
	return finished && !planner.failed ? 0 : -1;
}
