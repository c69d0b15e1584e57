/* Changes the limits of a container that exists. */
#include <string.h>

#include "cgroup/devices/bpf.h"
#include "cgroup/devices/v1.h"
#include "cgroup/fs/dir.h"
#include "cgroup/fs/text.h"
#include "cgroup/plan.h"
#include "cgroup/settings/apply.h"
#include "cgroup/settings/controllers.h"
#include "cgroup/systemd/systemd.h"

/*
 * A value that cannot be read keeps that of a new cgroup. Either the controller is absent, or its file says
 * -1 for no limit.
 */
static struct cgroup_current read_current(const struct cgroup_dirs *dirs)
{
	struct cgroup_current current = CGROUP_CURRENT_NEW;
	const struct cgroup_dir *memory = cgroup_dir_for(dirs, "memory");
	if (memory) {
		bool v2 = cgroup_dir_is_v2(memory);
		cgroup_file_number(memory->path, v2 ? "memory.max" : "memory.limit_in_bytes",
				   &current.memory_limit);
		cgroup_file_number(memory->path, v2 ? "memory.current" : "memory.usage_in_bytes",
				   &current.memory_usage);
		if (current.memory_limit > CGROUP_V1_NO_LIMIT)
			current.memory_limit = UINT64_MAX;
	}

	char quota_and_period[64];
	const struct cgroup_dir *cpu = cgroup_dir_for(dirs, "cpu");
	if (cpu && !cgroup_dir_is_v2(cpu)) {
		cgroup_file_number(cpu->path, "cpu.cfs_quota_us", &current.cpu_quota);
		cgroup_file_number(cpu->path, "cpu.cfs_period_us", &current.cpu_period);
	} else if (cpu &&
		   cgroup_file_get(cpu->path, "cpu.max", quota_and_period, sizeof(quota_and_period)) == 0) {
		const char *space = strchr(quota_and_period, ' ');
		if (space && cgroup_text_number(quota_and_period, &current.cpu_quota))
			cgroup_text_number(space + 1, &current.cpu_period);
		uint64_t idle = 0;
		cgroup_file_number(cpu->path, "cpu.idle", &idle);
		if (!idle)
			cgroup_file_number(cpu->path, "cpu.weight", &current.cpu_weight);
	}
	return current;
}

static int change_devices(struct oci_arena *arena, const struct cgroup_record *record,
			  const struct cgroup_devices *devices, struct error *err)
{
	if (!devices->count)
		return 0;
	const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, "devices");
	if (cgroup_dir_is_v2(dir))
		return cgroup_devices_bpf_set(arena, dir->path, false, devices, err);
	return cgroup_devices_v1_change(arena, record, devices, err);
}

/*
 * Gives systemd the new limits. On any change it rewrites all the files that it manages, and it knows the
 * values of some only roughly, or not at all. Those are read beforehand and written back, and then the new
 * settings are written once more.
 */
static int tell_systemd(const struct cgroup_record *record, const struct cgroup_limits *limits,
			const struct cgroup_devices *devices, struct error *err)
{
	static const char *const files[] = { "cpu.max",    "cpu.cfs_quota_us", "cpu.idle",
					     "cpu.weight", "memory.oom.group", "pids.max" };
	const char *values[COUNT(files)];
	for (size_t i = 0; i < COUNT(files); i++) {
		const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, files[i]);
		values[i] = dir ? cgroup_file_text(limits->arena, dir->path, files[i]) : NULL;
	}
	if (cgroup_systemd_update(record, limits, devices, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(files); i++) {
		const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, files[i]);
		const char *now = values[i] ? cgroup_file_text(limits->arena, dir->path, files[i]) : NULL;
		if (now && strcmp(now, values[i]) != 0 && cgroup_file_set(dir->path, files[i], values[i]) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot set %s/%s back after systemd changed it",
					  dir->path, files[i]);
	}
	return cgroup_apply_settings(limits->arena, &record->dirs, &limits->settings, NULL, err);
}

int cgroup_update(struct oci_arena *arena, const struct cgroup_request *request,
		  const struct cgroup_record *record, const struct oci_resources *resources,
		  struct error *err)
{
	struct cgroup_request recorded = *request;
	if (record->manager && strcmp(record->manager, "disabled") == 0)
		recorded.manager = CGROUP_MANAGER_DISABLED;
	const struct cgroup_dirs *dirs = &record->dirs;
	struct cgroup_limits limits = { .arena = arena, .dirs = dirs, .current = read_current(dirs) };
	struct cgroup_devices devices = { 0 };
	struct cgroup_devices *new_devices = resources->devices.count ? &devices : NULL;
	if (cgroup_plan_resources(&recorded, resources, &limits, new_devices, err) < 0)
		return -1;

	/* The kernel goes first, so that systemd never remembers a value that was refused. */
	const struct cgroup_dir *v2 = cgroup_dir_v2(dirs);
	if (v2 && cgroup_enable_controllers(arena, v2, &limits.settings, false, err) < 0)
		return -1;
	if (cgroup_apply_settings(arena, dirs, &limits.settings, request->log, err) < 0)
		return -1;
	if (record->unit && tell_systemd(record, &limits, &devices, err) < 0)
		return -1;
	return change_devices(arena, record, &devices, err);
}
