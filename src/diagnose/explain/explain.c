#include "diagnose/explain/explain.h"

#include <string.h>

#include "cgroup/systemd/scope.h"
#include "config/hooks.h"

#define NEXT(list) (&(list).items[(list).count++])
#define MAKE_ROOM(list, most) ((list).items = oci_alloc(arena, most, sizeof(*(list).items)))

static struct oci_strings strings_for(struct oci_arena *arena, size_t most)
{
	return (struct oci_strings){ oci_new(arena, const char *, most), 0 };
}

static void explain_namespaces(struct oci_arena *arena, const struct namespaces_plan *plan,
			       struct explanation *out)
{
	MAKE_ROOM(out->namespaces, NAMESPACE_TYPES);
	for (const struct name *type = namespace_types; type->name; type++) {
		struct explained_namespace *entry = NEXT(out->namespaces);
		int flag = (int)type->value;
		*entry = (struct explained_namespace){ type->name, plan->created & flag  ? "new"
								   : plan->joined & flag ? "joined"
											 : "host" };
		for (size_t i = 0; i < plan->join_count; i++)
			if (plan->joins[i].flag == flag)
				entry->path = plan->joins[i].path;
	}
}

static struct explained_mount explain_mount(struct oci_arena *arena, const struct mount_plan *plan)
{
	struct explained_mount mount = { plan->destination, plan->type, plan->source,
					 mount_option_words(arena, plan) };
	if (plan->kind == MOUNT_BIND || plan->kind == MOUNT_REMOUNT)
		mount.type = plan->kind == MOUNT_REMOUNT ? "remount" : plan->recursive ? "rbind" : "bind";
	return mount;
}

static void explain_root(struct oci_arena *arena, const struct rootfs_plan *plan, struct explanation *out)
{
	out->root = plan->path;
	out->root_readonly = plan->readonly;
	out->masked_paths = plan->masked.list;
	out->readonly_paths = plan->read_only.list;
	MAKE_ROOM(out->mounts, plan->mounts.count);
	for_each(mount, plan->mounts)
		*NEXT(out->mounts) = explain_mount(arena, mount);
	out->devices = plan->devices;
}

const char *explain_device_type(const struct device_plan *device)
{
	return S_ISCHR(device->mode) ? "c" : S_ISBLK(device->mode) ? "b" : "p";
}

static struct oci_strings explain_set(struct oci_arena *arena, uint64_t set)
{
	struct oci_strings all = capability_names(arena);
	struct oci_strings names = strings_for(arena, all.count);
	for_each(name, all)
		if (set >> index_of(name, all) & 1)
			*NEXT(names) = *name;
	return names;
}

static struct explained_process explain_process(struct oci_arena *arena, const struct process_plan *plan)
{
	struct explained_process out = {
		.args = plan->args,
		.environment = strings_for(arena, plan->environment.count),
		.cwd = plan->cwd,
		.terminal = plan->terminal.enabled,
		.no_new_privileges = plan->no_new_privileges,
		.uid = plan->user.uid,
		.gid = plan->user.gid,
		.groups = plan->user.groups,
		.bounding = explain_set(arena, plan->capabilities.bounding),
		.permitted = explain_set(arena, plan->capabilities.permitted),
		.effective = explain_set(arena, plan->capabilities.effective),
		.inheritable = explain_set(arena, plan->capabilities.inheritable),
		.ambient = explain_set(arena, plan->capabilities.ambient),
		.rlimits = { plan->rlimits.limits, plan->rlimits.count },
		.apparmor_profile = plan->lsm.apparmor_profile,
		.selinux_label = plan->lsm.selinux_label,
	};
	for_each(variable, plan->environment)
		*NEXT(out.environment) = oci_copy(arena, *variable, strcspn(*variable, "="));
	return out;
}

static struct explained_cgroup explain_cgroup(struct oci_arena *arena, const struct cgroup_plan *plan)
{
	struct explained_cgroup out = {
		.manager = names_text(cgroup_managers, plan->manager),
		.unit = plan->scope ? plan->scope->unit : NULL,
		.folders = strings_for(arena, plan->dirs.count),
		.settings = plan->settings,
		.devices = plan->devices,
	};
	for_each(dir, plan->dirs)
		if (dir->path)
			*NEXT(out.folders) = dir->path;
	return out;
}

static struct explained_seccomp explain_seccomp(struct oci_arena *arena, const struct oci_seccomp *spec)
{
	struct explained_seccomp out = { true, spec->default_action, spec->listener_path,
					 spec->architectures };
	MAKE_ROOM(out.actions, spec->syscalls.count);
	for (const struct name *action = seccomp_actions; action->name; action++) {
		struct explained_action total = { action->name };
		for_each(rule, spec->syscalls) {
			uint32_t count =
				strcmp(rule->action, action->name) == 0 ? (uint32_t)rule->names.count : 0;
			total.calls += count;
			total.conditional += rule->args.count ? count : 0;
		}
		if (total.calls)
			*NEXT(out.actions) = total;
	}
	return out;
}

static void explain_hooks(struct oci_arena *arena, const struct oci_hooks *hooks, struct explanation *out)
{
	size_t total = 0;
	for (const struct name *kind = hook_kinds; kind->name; kind++)
		total += hooks_of(hooks, (enum hook_kind)kind->value)->count;
	MAKE_ROOM(out->hooks, total);
	for (const struct name *kind = hook_kinds; kind->name; kind++)
		for_each(hook, *hooks_of(hooks, (enum hook_kind)kind->value))
			*NEXT(out->hooks) = (struct explained_hook){ kind->name, hook->path, hook->timeout };
}

void explain_plan(struct oci_arena *arena, const struct plan *plan, const struct host *host,
		  struct explanation *out)
{
	*out = (struct explanation){
		.uid_mappings = plan->idmap.uids,
		.gid_mappings = plan->idmap.gids,
		.sysctls = plan->sysctl,
		.process = explain_process(arena, &plan->process),
		.supervision = plan->process.supervision,
		.cgroup = explain_cgroup(arena, &plan->cgroup),
		.landlock = plan->process.landlock,
		.weaknesses = explain_weaknesses(arena, plan, host),
	};
	explain_namespaces(arena, &plan->namespaces, out);
	explain_root(arena, &plan->rootfs, out);
	if (plan->process.seccomp.enabled)
		out->seccomp = explain_seccomp(arena, &plan->config->linux_.seccomp);
	explain_hooks(arena, &plan->config->hooks, out);
}
