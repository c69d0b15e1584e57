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
#include "libocispec/list.h"
#include "sys/procfs.h"
#include "sys/text/path.h"

const bool cgroup_systemd_built = true;

/* The hierarchy in which systemd keeps track of processes. */
static const struct cgroup_dir *systemd_dir(const struct cgroup_dirs *dirs)
{
	return cgroup_dir_for(dirs, "name=systemd");
}

static int plan_properties(struct oci_arena *arena, const struct cgroup_request *request,
			   const struct cgroup_plan *plan, struct systemd_properties *properties,
			   struct error *err)
{
	struct cgroup_limits limits = {
		.arena = arena,
		.dirs = &plan->dirs,
		.current = CGROUP_CURRENT_NEW,
		.log = plan->log,
		.settings = plan->settings,
	};
	if (systemd_properties_convert(&limits, &plan->devices, properties, err) < 0)
		return -1;
	const char *description = oci_format(arena, "Container %s", request->id);
	list_add(arena, properties, { .name = "Description", .type = "s", .text = description });
	/* Unlike memory and tasks, I/O is by default not counted for `systemctl status` and the journal. */
	const char *accounting = cgroup_dir_v1(&plan->dirs, "blkio") ? "BlockIOAccounting" : "IOAccounting";
	list_add(arena, properties, { .name = accounting, .type = "b", .number = 1 });
	return systemd_properties_annotate(arena, &request->config->annotations, properties, err);
}

int cgroup_systemd_plan(struct oci_arena *arena, const struct cgroup_request *request,
			struct cgroup_plan *plan, struct error *err)
{
	const char *path = request->config->linux_.cgroups_path;
	if (!plan->path_given)
		path = oci_format(arena, ":cleat:%s", request->id);
	struct systemd_scope *scope = oci_new(arena, struct systemd_scope, 1);
	if (systemd_scope_name(arena, path, scope, err) < 0)
		return -1;
	if (plan_properties(arena, request, plan, &scope->properties, err) < 0)
		return -1;

	if (!systemd_dir(&plan->dirs)) {
		suggest(err, "use the cgroupfs driver: leave out --systemd-cgroup");
		return fail(err, ERROR_SYSTEMD_FAILED,
			    "cannot use the systemd cgroup driver: systemd has no cgroups here");
	}
	plan->scope = scope;
	return 0;
}

/*
 * A rootless caller uses the user's systemd, unless it owns /run/systemd/system. It is then the root of a
 * system container, and that container's own systemd made the folder.
 */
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

/* Returns the cgroup of the user's systemd, or null. */
static const char *find_user_manager(struct oci_arena *arena, const struct cgroup_plan *plan,
				     struct error *err)
{
	if (plan->host.layout != CGROUP_LAYOUT_V2) {
		suggest(err, "boot with cgroup v2, or use --cgroup-manager=cgroupfs and no limits");
		error_set(err, ERROR_NO_CGROUP, 0, NULL, "systemd delegates nothing to users on cgroup v1");
		return NULL;
	}
	scoped_bus bus = systemd_bus_open(arena, true, err);
	if (!bus)
		return NULL;
	const char *top = systemd_bus_cgroup(bus, err);
	return top ? cgroup_path_clean(arena, top, err) : NULL;
}

const char *cgroup_systemd_locate(struct oci_arena *arena, const struct cgroup_plan *plan,
				  struct cgroup_record *record, struct error *err)
{
	if (belongs_to_user_manager(plan)) {
		record->user_manager = find_user_manager(arena, plan, err);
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

	/* Limits will be written to the folder that the record names, so the process must really be there. */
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
	struct systemd_properties all;
	if (systemd_properties_convert(limits, devices, &all, err) < 0)
		return -1;
	struct systemd_properties properties = { 0 };
	for_each(property, all)
		if (!property->only_at_start)
			list_add(limits->arena, &properties, *property);
	if (!properties.count)
		return 0;
	scoped_bus bus = systemd_bus_open(limits->arena, record->user_manager, err);
	if (!bus)
		return -1;

	/*
	 * On v1, any change makes systemd deny all devices and then allow them one by one. The container is
	 * frozen meanwhile, so that it does not notice.
	 */
	struct cgroup_hold hold = { 0 };
	if (cgroup_dir_v1(&record->dirs, "devices"))
		hold = cgroup_freezer_hold(record);
	int result = systemd_bus_set(bus, record->unit, &properties, err);
	cgroup_freezer_release(record, &hold);
	return result;
}

int cgroup_systemd_join_user_manager(struct oci_arena *arena, int proc, const struct cgroup_record *record,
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
 * Waits a moment for systemd to remove the empty scope, and returns whether it is gone. On v2 the kernel
 * tells systemd when a scope has emptied. It delays that notice if it closely follows the one that the scope
 * has filled, so for a young scope it is quicker to ask over the bus than to wait.
 */
static bool await_removal(const struct cgroup_record *record, const char *folder)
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
	if (!dir || (!record->unit_may_linger && await_removal(record, dir->path)))
		return 0;

	scoped_arena arena = { 0 };
	struct error ignored = { 0 };
	scoped_bus bus = systemd_bus_open(&arena, record->user_manager, &ignored);
	/*
	 * If systemd cannot be reached, either create never reached it, or it has ended and taken its units
	 * along. Either way the caller can remove the folders.
	 */
	if (!bus)
		return 0;
	/* If the folder is gone, a live unit of this name is someone else's, in another slice. */
	if (access(dir->path, F_OK) == 0 && systemd_bus_stop(bus, record->unit, err) < 0)
		return -1;
	if (record->unit_may_linger)
		systemd_bus_forget(bus, record->unit);
	return 0;
}
