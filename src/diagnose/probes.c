#include "diagnose/probes.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "diagnose/trial.h"
#include "policy/environment.h"
#include "policy/hooks.h"
#include "policy/program.h"
#include "policy/tree.h"

static bool gain_privilege(void)
{
	return unshare(CLONE_NEWNS) == 0 || unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0;
}

/* Its meaning depends on mappings that only the container has. */
static bool names_an_id(const char *key)
{
	return strlen(key) >= 2 && strcmp(key + strlen(key) - 2, "id") == 0;
}

static int try_filesystem(const void *context, struct error *err)
{
	const struct mount_plan *mount = context;
	scoped_arena arena = { 0 };
	struct oci_map parameters = { oci_new(&arena, struct oci_pair, mount->parameters.count), 0 };
	for_each(parameter, mount->parameters)
		if (!names_an_id(parameter->key))
			parameters.items[parameters.count++] = *parameter;
	if (!gain_privilege() ||
	    tree_check(&(struct filesystem){ mount->type, mount->source, parameters }, err) == 0 ||
	    err->kind == ERROR_SYSTEM)
		return 0;
	return fail_within(err, "%s", mount->field);
}

int probe_filesystem(const struct mount_plan *mount, struct error *err)
{
	/* An error with no path is about the child itself. */
	return mount->kind == MOUNT_NEW && trial_in_child(try_filesystem, mount, err) < 0 && *err->path ? -1
													: 0;
}

static bool may_gain_files(const struct plan *plan)
{
	static const struct name bare[] = { { "proc" },   { "sysfs" },  { "tmpfs" },
					    { "devpts" }, { "mqueue" }, { 0 } };
	for_each(mount, plan->rootfs.mounts)
		if (mount->kind == MOUNT_BIND || (mount->kind == MOUNT_NEW && !names_find(bare, mount->type)))
			return true;
	const struct oci_hooks *hooks = &plan->config->hooks;
	return hooks_has(hooks, HOOK_PRESTART) || hooks_has(hooks, HOOK_CREATE_RUNTIME) ||
	       hooks_has(hooks, HOOK_CREATE_CONTAINER) || plan->namespaces.joined & CLONE_NEWNS;
}

static int try_program(const void *context, struct error *err)
{
	const struct plan *plan = context;
	const struct process_plan *process = &plan->process;
	scoped_arena arena = { 0 };
	if (!gain_privilege() || chroot(plan->rootfs.path) < 0 || chdir(process->cwd) < 0 ||
	    program_find(&arena, process->args.items[0], environment_get(&process->environment, "PATH"), err))
		return 0;
	return err->number == ENOENT ? -1 : 0; /* permission is a matter for the container's user */
}

int probe_program(const struct plan *plan, struct error *err)
{
	return !may_gain_files(plan) && trial_in_child(try_program, plan, err) < 0 && *err->path ? -1 : 0;
}
