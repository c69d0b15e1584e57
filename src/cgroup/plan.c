/* Turns the config into the folders to make and the values to write. Pure. */
#include "cgroup/plan.h"

#include <string.h>

#include "cgroup/devices/v1.h"
#include "cgroup/fs/dir.h"
#include "cgroup/fs/path.h"
#include "cgroup/settings/settings.h"
#include "cgroup/systemd/systemd.h"
#include "libocispec/list.h"

void cgroup_suggest_delegation(struct error *err)
{
	suggest(err,
		"without root, limits need a delegated cgroup: create it with --systemd-cgroup on cgroup v2, or set "
		"linux.cgroupsPath to a cgroup that you own");
}

static int refuse_without_cgroup(const struct cgroup_request *request, const struct cgroup_setting *setting,
				 struct error *err)
{
	if (request->manager == CGROUP_MANAGER_DISABLED) {
		suggest(err, "remove the limit, or use another --cgroup-manager");
		return fail_at(err, ERROR_CONFLICT, setting->field,
			       "cannot be enforced with cgroups disabled");
	}
	int length = (int)strcspn(setting->file, ".");
	if (request->rootless)
		cgroup_suggest_delegation(err);
	else
		suggest(err, "mount the %.*s controller in /sys/fs/cgroup, or remove the limit", length,
			setting->file);
	return fail_at(err, ERROR_NO_CGROUP, setting->field, "cannot be enforced without a %.*s cgroup",
		       length, setting->file);
}

static int plan_devices(const struct cgroup_request *request, const struct oci_device_rules *rules,
			const struct cgroup_limits *limits, struct cgroup_devices *devices, struct error *err)
{
	struct cgroup_devices table;
	if (cgroup_devices_reduce(limits->arena, rules, &table, request->log, err) < 0)
		return -1;
	/*
	 * Engines always send device rules, so rules that cannot be set are not an error here. Only the
	 * machine's root may set them, and another user's container reaches no device that the user could
	 * not.
	 */
	if (request->manager == CGROUP_MANAGER_DISABLED || request->host->rootless)
		return 0;

	const struct cgroup_dir *dir = cgroup_dir_for(limits->dirs, "devices");
	if (!dir && request->rootless)
		return 0;
	if (!dir) {
		suggest(err, "mount cgroups in /sys/fs/cgroup, or do without: --cgroup-manager=disabled");
		return fail_at(err, ERROR_NO_CGROUP, DEVICES_FIELD,
			       "cannot be enforced without a devices cgroup");
	}
	*devices = table;
	if (cgroup_dir_is_v2(dir))
		return 0;
	/* The list is made here only to refuse, before anything exists, a table that v1 cannot express. */
	struct cgroup_device_list list;
	return cgroup_devices_v1_list(limits->arena, &table, &list, err);
}

int cgroup_plan_resources(const struct cgroup_request *request, const struct oci_resources *resources,
			  struct cgroup_limits *limits, struct cgroup_devices *devices, struct error *err)
{
	limits->oci_version = request->config->oci_version;
	limits->log = request->log;
	if (cgroup_limits_convert(limits, resources, err) < 0)
		return -1;
	for_each(setting, limits->settings)
		if (setting->need != CGROUP_NEED_NEVER && !cgroup_dir_of(limits->dirs, setting))
			return refuse_without_cgroup(request, setting, err);
	return devices ? plan_devices(request, &resources->devices, limits, devices, err) : 0;
}

static int plan_paths(struct oci_arena *arena, const struct cgroup_request *request, struct cgroup_plan *plan,
		      struct error *err)
{
	const char *given = request->config->linux_.cgroups_path;
	if (!given || !*given)
		given = request->id;
	const char *path = cgroup_path_confine(arena, given, err);
	if (!path)
		return fail_within_field(err, "linux.cgroupsPath");
	if (!*path) {
		suggest(err, "name a cgroup for this container alone, or remove the field");
		return fail_at(err, ERROR_UNSAFE, "linux.cgroupsPath",
			       "\"%s\" is not a cgroup of the container's own", given);
	}

	for_each(dir, plan->dirs) {
		const char *own =
			*given == '/' ? "" : plan->host.hierarchies.items[index_of(dir, plan->dirs)].own;
		char *base = oci_copy(arena, own, strlen(own));
		/*
		 * On v2 a relative path starts beside the caller's cgroup, not below it, because a cgroup
		 * that holds processes can give its children no controller.
		 */
		if (plan->host.layout == CGROUP_LAYOUT_V2)
			cgroup_path_up(base);
		dir->path = oci_format(arena, "%s%s%s", dir->mount, base, path);
	}
	return 0;
}

int cgroup_plan(struct oci_arena *arena, const struct cgroup_request *request, const struct cgroup_host *host,
		struct cgroup_plan *plan, struct error *err)
{
	const struct oci_linux *linux_ = &request->config->linux_;
	*plan = (struct cgroup_plan){
		.manager = request->manager,
		.rootless = request->rootless,
		.log = request->log,
		.path_given = linux_->cgroups_path && *linux_->cgroups_path,
	};
	if (plan->manager != CGROUP_MANAGER_DISABLED)
		plan->host = *host;
	for_each(hierarchy, plan->host.hierarchies)
		list_add(arena, &plan->dirs,
			 { .mount = hierarchy->mount, .controllers = hierarchy->controllers });

	struct cgroup_limits limits = { .arena = arena, .dirs = &plan->dirs, .current = CGROUP_CURRENT_NEW };
	if (cgroup_plan_resources(request, &linux_->resources, &limits, &plan->devices, err) < 0)
		return -1;
	plan->settings = limits.settings;

	if (plan->manager == CGROUP_MANAGER_SYSTEMD)
		return cgroup_systemd_plan(arena, request, plan, err);
	return plan->manager == CGROUP_MANAGER_CGROUPFS ? plan_paths(arena, request, plan, err) : 0;
}
