#include "cgroup/systemd/systemd.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cgroup/freezer.h"
#include "cgroup/fs/dir.h"
#include "cgroup/fs/layout.h"
#include "cgroup/fs/path.h"
#include "cgroup/fs/tree.h"
#include "cgroup/fs/wait.h"
#include "cgroup/systemd/bus.h"
#include "sys/procfs.h"
#include "sys/text/path.h"

const bool cgroup_systemd_built = true;

/* The hierarchy in which systemd keeps track of processes. */
static const struct cgroup_dir *systemd_dir(const struct cgroup_dirs *dirs)
{
	return cgroup_dir_for(dirs, "name=systemd");
}

int cgroup_systemd_plan(struct oci_arena *arena, const struct cgroup_request *request,
			struct cgroup_plan *plan, struct error *err)
{
	const struct oci_config *config = request->config;
	const char *path =
		plan->path_given ? config->linux_.cgroups_path : oci_format(arena, ":cleat:%s", request->id);
	struct cgroup_limits limits = {
		.arena = arena,
		.dirs = &plan->dirs,
		.current = CGROUP_CURRENT_NEW,
		.log = plan->log,
		.settings = plan->settings,
	};
	struct systemd_scope *scope = oci_new(arena, struct systemd_scope, 1);
	struct systemd_properties *properties = &scope->properties;
	if (systemd_scope_name(arena, path, scope, err) < 0 ||
	    systemd_properties_convert(&limits, &plan->devices, 2 + config->annotations.count, properties,
				       err) < 0)
		return -1;
	properties->items[properties->count++] = (struct systemd_property){
		.name = "Description", .type = "s", .text = oci_format(arena, "Container %s", request->id)
	};
	/* Unlike memory and tasks, I/O is by default not counted for `systemctl status` and the journal. */
	properties->items[properties->count++] =
		(struct systemd_property){ .name = cgroup_dir_v1(&plan->dirs, "blkio") ? "BlockIOAccounting"
										       : "IOAccounting",
					   .type = "b",
					   .number = 1 };
	if (systemd_properties_annotate(arena, &config->annotations, properties, err) < 0)
		return -1;

	if (!systemd_dir(&plan->dirs)) {
		suggest(err, "use the cgroupfs driver: leave out --systemd-cgroup");
		return fail(err, ERROR_SYSTEMD_FAILED,
			    "cannot use the systemd cgroup driver: systemd has no cgroups here");
	}
	plan->scope = scope;
	return 0;
}

/* Root of a user namespace may be a system container's root, whose own systemd made this folder. */
static bool belongs_to_user_manager(const struct cgroup_plan *plan)
{
	struct stat st;
	return plan->rootless && (stat("/run/systemd/system", &st) < 0 || st.st_uid != geteuid());
}

static const char *slice_of(const struct systemd_scope *scope, const struct cgroup_record *record)
{
	if (scope->slice)
		return scope->slice;
	return record->user_manager ? "user.slice" : "system.slice";
}

const char *cgroup_systemd_locate(struct oci_arena *arena, const struct cgroup_plan *plan,
				  struct cgroup_record *record, struct error *err)
{
	if (belongs_to_user_manager(plan)) {
		if (plan->host.layout != CGROUP_LAYOUT_V2) {
			suggest(err, "boot with cgroup v2, or use --cgroup-manager=cgroupfs and no limits");
			error_set(err, ERROR_NO_CGROUP, 0, NULL,
				  "systemd delegates nothing to users on cgroup v1");
			return NULL;
		}
		scoped_bus bus = systemd_bus_open(arena, true, err);
		const char *top = bus ? systemd_bus_cgroup(bus, err) : NULL;
		record->user_manager = top ? cgroup_path_clean(arena, top, err) : NULL;
		if (!record->user_manager)
			return NULL;
	}
	record->unit = plan->scope->unit;
	for_each(property, plan->scope->properties)
		record->unit_may_linger |= strcmp(property->name, "CollectMode") == 0;
	return oci_format(arena, "%s%s/%s", record->user_manager ? record->user_manager : "",
			  systemd_slice_path(arena, slice_of(plan->scope, record)),
			  systemd_folder_name(arena, record->unit));
}

int cgroup_systemd_start(struct oci_arena *arena, const struct cgroup_plan *plan,
			 const struct cgroup_record *record, pid_t pid, struct error *err)
{
	struct systemd_scope scope = *plan->scope;
	scope.slice = slice_of(&scope, record);
	scoped_bus bus = systemd_bus_open(arena, record->user_manager, err);
	if (!bus || systemd_bus_start(bus, &scope, pid, err) < 0)
		return -1;

	/* Limits in a folder that the process is not in would hold nothing. */
	const char *folder = systemd_dir(&record->dirs)->path;
	struct cgroup_pids pids;
	if (cgroup_tree_pids(arena, folder, &pids, err) < 0)
		return -1;
	if (cgroup_pids_have(&pids, pid))
		return 0;
	suggest(err, "share systemd's cgroup namespace, and start no name with a controller and a dot");
	return fail(err, ERROR_SYSTEMD_FAILED, "systemd started %s, but the container is not in %s",
		    scope.unit, folder);
}

int cgroup_systemd_update(const struct cgroup_record *record, const struct cgroup_limits *limits,
			  const struct cgroup_devices *devices, struct error *err)
{
	struct systemd_properties properties;
	if (systemd_properties_convert(limits, devices, 0, &properties, err) < 0)
		return -1;
	size_t kept = 0;
	for_each(property, properties)
		if (!property->only_at_start)
			properties.items[kept++] = *property;
	properties.count = kept;
	if (!properties.count)
		return 0;
	scoped_bus bus = systemd_bus_open(limits->arena, record->user_manager, err);
	if (!bus)
		return -1;

	/* On v1, any change makes systemd deny all devices and then allow them one by one. */
	struct cgroup_hold hold = { 0 };
	if (cgroup_dir_v1(&record->dirs, "devices"))
		hold = cgroup_freezer_hold(record);
	int result = systemd_bus_set(bus, record->unit, &properties, err);
	cgroup_freezer_release(record, &hold);
	return result;
}

/* A login session is outside of the user's tree, and only root may move a process from there into it. */
int cgroup_systemd_approach(struct oci_arena *arena, int proc, const struct cgroup_record *record,
			    struct error *err)
{
	struct oci_text text;
	if (procfs_read(arena, proc, "self/cgroup", &text) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read /proc/self/cgroup");
	struct cgroup_memberships memberships = cgroup_layout_memberships(arena, text.bytes);
	for_each(membership, memberships)
		if (!*membership->controllers && path_below(membership->path, record->user_manager))
			return 0;

	struct systemd_scope own = { "user.slice", oci_format(arena, "cleat_exec-%d.scope", getpid()) };
	scoped_bus bus = systemd_bus_open(arena, true, err);
	return bus ? systemd_bus_start(bus, &own, getpid(), err) : -1;
}

/*
 * Whether the empty scope is gone, or goes in a moment: on v2 systemd hears of it from the kernel. That
 * notice is held back if it closely follows the one that the scope has filled, so for a young scope the bus
 * is quicker.
 */
static bool goes_by_itself(const struct cgroup_record *record, const char *folder)
{
	enum { YOUNG_MS = 40, PATIENCE_MS = 100 };
	struct stat st;
	struct timespec now;
	if (stat(folder, &st) < 0)
		return errno == ENOENT;
	clock_gettime(CLOCK_REALTIME, &now);
	int64_t age_ms =
		(now.tv_sec - st.st_mtim.tv_sec) * 1000 + (now.tv_nsec - st.st_mtim.tv_nsec) / 1000000;
	if (!cgroup_dir_v2(&record->dirs) || age_ms < YOUNG_MS)
		return false;
	for (struct cgroup_wait wait = cgroup_wait_start(PATIENCE_MS); cgroup_wait_pause(&wait);)
		if (access(folder, F_OK) < 0)
			return errno == ENOENT;
	return false;
}

int cgroup_systemd_stop(const struct cgroup_record *record, struct error *err)
{
	const struct cgroup_dir *dir = systemd_dir(&record->dirs);
	if (!dir || (!record->unit_may_linger && goes_by_itself(record, dir->path)))
		return 0;

	scoped_arena arena = { 0 };
	struct error ignored = { 0 };
	scoped_bus bus = systemd_bus_open(&arena, record->user_manager, &ignored);
	/* It was never reached, or has ended and taken its units along. Either way the folders can go. */
	if (!bus)
		return 0;
	/* Without the folder, a live unit of this name is someone else's, in another slice. */
	if (access(dir->path, F_OK) == 0 && systemd_bus_stop(bus, record->unit, err) < 0)
		return -1;
	if (record->unit_may_linger)
		systemd_bus_forget(bus, record->unit);
	return 0;
}
