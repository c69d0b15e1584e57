#include "diagnose/explain/explain.h"

#include <string.h>

#include "cgroup/systemd/scope.h"
#include "config/hooks.h"
#include "libocispec/list.h"

static const char *namespace_mode(const struct namespaces_plan *plan, int flag)
{
	if (plan->created & flag)
		return "new";
	return plan->joined & flag ? "joined" : "host";
}

static void explain_namespaces(struct oci_arena *arena, const struct namespaces_plan *plan,
			       struct explanation *out)
{
	for (const struct name *type = namespace_types; type->name; type++) {
		int flag = (int)type->value;
		struct explained_namespace entry = { type->name, namespace_mode(plan, flag) };
		for (size_t i = 0; i < plan->join_count; i++)
			if (plan->joins[i].flag == flag)
				entry.path = plan->joins[i].path;
		list_add(arena, &out->namespaces, entry);
	}
}

static const char *mount_type(const struct mount_plan *plan)
{
	if (plan->kind == MOUNT_REMOUNT)
		return "remount";
	if (plan->kind == MOUNT_BIND)
		return plan->recursive ? "rbind" : "bind";
	return plan->type;
}

static void explain_root(struct oci_arena *arena, const struct rootfs_plan *plan, struct explanation *out)
{
	out->root = plan->path;
	out->root_readonly = plan->readonly;
	out->regular_masks = plan->regular_masks;
	out->masked_paths = plan->masked.list;
	out->readonly_paths = plan->read_only.list;
	out->devices = plan->devices;
	for_each(mount, plan->mounts)
		list_add(arena, &out->mounts,
			 { mount->destination,
			   mount_type(mount),
			   mount->source,
			   mount_option_words(arena, mount),
			   { mount->contents.items, mount->contents.count } });
}

const char *explain_device_type(const struct device_plan *device)
{
	if (S_ISCHR(device->mode))
		return "c";
	return S_ISBLK(device->mode) ? "b" : "p";
}

static struct oci_strings explain_capabilities(struct oci_arena *arena, uint64_t set)
{
	struct oci_strings all = capability_names(arena);
	struct oci_strings names = { 0 };
	for_each(name, all)
		if (set >> index_of(name, all) & 1)
			list_add(arena, &names, *name);
	return names;
}

static struct explained_process explain_process(struct oci_arena *arena, const struct process_plan *plan)
{
	struct explained_process out = {
		.args = plan->args,
		.cwd = plan->cwd,
		.terminal = plan->terminal.enabled,
		.no_new_privileges = plan->no_new_privileges,
		.uid = plan->user.uid,
		.gid = plan->user.gid,
		.groups = plan->user.keep_groups ? (struct oci_u32s){ 0 } : plan->user.groups,
		.bounding = explain_capabilities(arena, plan->capabilities.bounding),
		.permitted = explain_capabilities(arena, plan->capabilities.permitted),
		.effective = explain_capabilities(arena, plan->capabilities.effective),
		.inheritable = explain_capabilities(arena, plan->capabilities.inheritable),
		.ambient = explain_capabilities(arena, plan->capabilities.ambient),
		.rlimits = { plan->rlimits.limits, plan->rlimits.count },
		.apparmor_profile = plan->lsm.apparmor_profile,
		.selinux_label = plan->lsm.selinux_label,
	};
	for_each(variable, plan->environment)
		list_add(arena, &out.environment, oci_copy(arena, *variable, strcspn(*variable, "=")));
	return out;
}

static struct explained_cgroup explain_cgroup(struct oci_arena *arena, const struct cgroup_plan *plan)
{
	struct explained_cgroup out = {
		.manager = names_text(cgroup_managers, plan->manager),
		.unit = plan->scope ? plan->scope->unit : NULL,
		.settings = plan->settings,
		.devices = plan->devices,
	};
	for_each(dir, plan->dirs)
		if (dir->path)
			list_add(arena, &out.folders, dir->path);
	return out;
}

static struct explained_action count_calls(const struct oci_seccomp *spec, const char *action)
{
	struct explained_action total = { action };
	for_each(rule, spec->syscalls) {
		if (strcmp(rule->action, action) != 0)
			continue;
		total.calls += (uint32_t)rule->names.count;
		if (rule->args.count)
			total.conditional += (uint32_t)rule->names.count;
	}
	return total;
}

/* The plan has every rule of the config, but as numbers. The names are taken from the config. */
static struct explained_seccomp explain_seccomp(struct oci_arena *arena, const struct plan *plan)
{
	const struct oci_seccomp *spec = &plan->config->linux_.seccomp;
	struct explained_seccomp out = {
		.set = true,
		.default_action = spec->default_action,
		.listener_path = plan->process.seccomp.listener_path,
		.architectures = spec->architectures,
	};
	for (const struct name *action = seccomp_actions; action->name; action++) {
		struct explained_action total = count_calls(spec, action->name);
		if (total.calls)
			list_add(arena, &out.actions, total);
	}
	return out;
}

static void explain_hooks(struct oci_arena *arena, const struct oci_hooks *hooks, struct explanation *out)
{
	for (const struct name *kind = hook_kinds; kind->name; kind++)
		for_each(hook, *hooks_of(hooks, (enum hook_kind)kind->value))
			list_add(arena, &out->hooks, { kind->name, hook->path, hook->timeout });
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
		.weaknesses = weaknesses_find(arena, plan, host),
	};
	out->process.cpus = oci_map_get(&plan->config->annotations, ANNOTATION_CPUS);
	explain_namespaces(arena, &plan->namespaces, out);
	explain_root(arena, &plan->rootfs, out);
	if (plan->process.seccomp.enabled)
		out->seccomp = explain_seccomp(arena, plan);
	explain_hooks(arena, &plan->config->hooks, out);
}
