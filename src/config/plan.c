#include "config/plan.h"

#include <sched.h>
#include <string.h>

#include "config/extensions.h"
#include "config/hooks.h"
#include "config/leniency.h"
#include "config/namespace/net_devices.h"
#include "config/process/environment.h"
#include "libocispec/list.h"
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

static bool is_read_only_path(const struct oci_config *config, const char *wanted)
{
	for_each(path, config->linux_.readonly_paths)
		if (strcmp(*path, wanted) == 0)
			return true;
	return false;
}

static const char *other_platform(const struct oci_config *config)
{
	if (config->windows.set)
		return "windows";
	if (config->solaris.set)
		return "solaris";
	if (config->freebsd.set)
		return "freebsd";
	return config->zos.set ? "zos" : NULL;
}

static int check_platform(const struct oci_config *config, struct error *err)
{
	if (config->vm.set)
		return fail_at(err, ERROR_UNSUPPORTED, "vm",
			       "cleat cannot isolate a container in a virtual machine");

	const char *other = other_platform(config);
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
	for_each(arg, spec->args)
		list_add(arena, &plan->args, *arg);

	if (!spec->cwd || !*spec->cwd)
		return fail_at(err, ERROR_MISSING_VALUE, "process.cwd", "an absolute path is required");
	plan->cwd = *spec->cwd == '/' ? spec->cwd : path_from(arena, "/", spec->cwd);
	return 0;
}

/* Returns whether to go on with further sections. */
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
	plan->no_new_privileges = spec->no_new_privileges.value;
	capabilities_plan(&spec->capabilities, request->host, in_user_namespace, request->log,
			  &plan->capabilities);

	if (!planner_proceed(planner, plan_command(arena, spec, plan, err)))
		return false;
	if (!planner_proceed(planner, user_plan(&spec->user, &config->annotations,
						in_user_namespace || request->host->in_user_namespace,
						&plan->user, err)))
		return false;
	if (!planner_proceed(planner, rlimits_plan(spec, &plan->rlimits, err)))
		return false;
	if (!planner_proceed(planner, scheduling_plan(arena, config, for_exec, &plan->scheduling, err)))
		return false;
	if (!planner_proceed(planner, landlock_plan(arena, config, &plan->landlock, err)))
		return false;
	if (!planner_proceed(planner, terminal_plan(spec, &plan->terminal, err)))
		return false;
	if (!planner_proceed(planner,
			     lsm_plan(spec, for_exec ? NULL : config->linux_.mount_label, &plan->lsm, err)))
		return false;
	return planner_proceed(planner, seccomp_plan(arena, extensions_seccomp(arena, config), request->log,
						     &plan->seccomp, err));
}

/* Landlock's rules follow the container's mounts. Those are planned anew, with no second round of warnings.
 */
static int plan_landlock_for_exec(const struct plan_request *request, bool in_user_namespace,
				  struct landlock_plan *plan, struct error *err)
{
	const struct oci_config *config = request->config;
	struct mount_request mounts = { request->bundle, in_user_namespace, &config->linux_, request->host };
	struct namespaces_plan own_mounts = { .created = CLONE_NEWNS };
	struct rootfs_plan root;
	if (!plan->enabled)
		return 0;
	if (rootfs_plan(request->arena, config, &own_mounts, &mounts, false, &root, err) < 0)
		return -1;
	landlock_add_mounts(request->arena, root.mounts, plan);
	return 0;
}

int plan_process(const struct plan_request *request, bool in_user_namespace, struct process_plan *plan,
		 struct error *err)
{
	struct planner planner = { request, err };
	*plan = (struct process_plan){ 0 };
	plan_process_sections(&planner, true, in_user_namespace, plan);
	return planner.failed ? -1 : plan_landlock_for_exec(request, in_user_namespace, &plan->landlock, err);
}

static int check_listener(const struct process_plan *plan, struct error *err)
{
	const char *field = "linux.seccomp.listenerPath";
	if (!plan->seccomp.init_listens)
		return 0;
	if (!plan->supervision.tiny_init)
		return fail_at(err, ERROR_CONFLICT, field, "needs the annotation " ANNOTATION_INIT);
	/* Init acts with its own rights, so no process may be able to change its user or its root. */
	if (plan->no_new_privileges && !plan->capabilities.permitted)
		return 0;
	suggest(err, "set process.noNewPrivileges, and empty process.capabilities");
	return fail_at(err, ERROR_UNSAFE, field,
		       "the tiny init would lend its rights to a process that gave them up");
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
	if (!planner_proceed(&planner, check_platform(config, err)))
		return -1;
	if (!planner_proceed(&planner, namespaces_plan(arena, config, request->host, &plan->namespaces, err)))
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
	if (!plan_process_sections(&planner, false, in_user_namespace, &plan->process))
		return -1;
	if (!planner_proceed(&planner, idmap_plan_container(config, namespaces, &plan->idmap, err)))
		return -1;
	if (!planner_proceed(&planner, rootfs_plan(arena, config, namespaces, &mounts, request->no_pivot,
						   &plan->rootfs, err)))
		return -1;
	landlock_add_mounts(arena, plan->rootfs.mounts, &plan->process.landlock);
	if (!planner_proceed(&planner, sysctl_plan(arena, &spec->sysctl, namespaces, &plan->sysctl, err)))
		return -1;
	if (!planner_proceed(&planner, net_devices_check(&spec->net_devices, namespaces, err)))
		return -1;
	if (!planner_proceed(&planner, extensions_check(config, request->log, err)))
		return -1;
	if (!planner_proceed(&planner, supervision_plan(&config->annotations, namespaces->created,
							&plan->process.supervision, err)))
		return -1;
	plan->process.supervision.mounts = config->mounts;
	plan->process.supervision.init_is_read_only = is_read_only_path(config, TINY_INIT_IN_PROC);
	plan->process.supervision.file_size = rlimits_soft(&plan->process.rlimits, RLIMIT_FSIZE);
	if (!planner_proceed(&planner, check_listener(&plan->process, err)))
		return -1;
	if (!planner_proceed(&planner, hooks_check(&config->hooks, err)))
		return -1;
	if (!planner_proceed(&planner, rdt_plan(arena, &spec->intel_rdt, request->id, &plan->rdt, err)))
		return -1;
	planner_proceed(&planner, cgroup_plan(arena, &cgroups, request->cgroups, &plan->cgroup, err));
	return planner.failed ? -1 : 0;
}
