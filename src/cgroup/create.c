/* Makes a container's cgroups. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "cgroup/devices/bpf.h"
#include "cgroup/devices/v1.h"
#include "cgroup/entry.h"
#include "cgroup/fs/dir.h"
#include "cgroup/fs/lock.h"
#include "cgroup/fs/path.h"
#include "cgroup/settings/apply.h"
#include "cgroup/settings/controllers.h"
#include "cgroup/systemd/systemd.h"
#include "sys/fd.h"
#include "sys/text/strings.h"

enum { MAKE_ATTEMPTS = 100 };

static int make_parents(struct oci_arena *arena, const struct cgroup_dir *dir)
{
	char *path = oci_copy(arena, dir->path, strlen(dir->path));
	for (char *slash = strchr(path + strlen(dir->mount) + 1, '/'); slash;
	     slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(path, 0755) < 0 && errno != EEXIST)
			return -1;
		*slash = '/';
	}
	return 0;
}

static int make_folder(struct oci_arena *arena, const struct cgroup_dir *dir, struct error *err)
{
	/* Deleting a sibling container removes the parents that are empty, so they may need making again. */
	for (int attempt = 0; attempt < MAKE_ATTEMPTS; attempt++) {
		if (mkdir(dir->path, 0755) == 0 || errno == EEXIST)
			return 0;
		if (!cgroup_gone())
			break;
		if (make_parents(arena, dir) < 0 && !cgroup_gone())
			break;
	}
	if (errno == EROFS)
		suggest(err, "mount %s writable, or do without: --cgroup-manager=disabled", dir->mount);
	else if (errno == EAGAIN)
		suggest(err, "raise cgroup.max.depth or cgroup.max.descendants in the parent cgroups");
	return fail_errno(err, ERROR_NO_CGROUP, "cannot make cgroup %s", dir->path);
}

/*
 * A new v1 cpuset has no CPUs or memory nodes, and accepts no process until it has. This copies file's value
 * from the nearest ancestor that has one into each folder from there down to dir's.
 */
static int inherit_cpuset(struct oci_arena *arena, const struct cgroup_dir *dir, const char *file,
			  struct error *err)
{
	char value[8192] = "";
	char *folder = oci_copy(arena, dir->path, strlen(dir->path));
	if (dir->made)
		cgroup_path_up(folder);
	for (;; cgroup_path_up(folder)) {
		if (cgroup_file_get(folder, file, value, sizeof(value)) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot read %s/%s", folder, file);
		if (*value || strcmp(folder, dir->mount) == 0)
			break;
	}
	/* cgroup_path_up only overwrote slashes, so putting one back leads one level down again. */
	for (size_t length = strlen(folder); *value && dir->path[length]; length = strlen(folder)) {
		folder[length] = '/';
		if (cgroup_file_set(folder, file, value) < 0)
			return fail_errno(err, ERROR_SYSTEM, "cannot write \"%s\" to %s/%s", value, folder,
					  file);
	}
	return 0;
}

/* Returns -1. After ERROR_CGROUP_IN_USE the cgroup is another container's, so the record stops naming it. */
static int give_way(struct cgroup_record *record, const struct error *err)
{
	if (err->code == ERROR_CGROUP_IN_USE)
		*record = (struct cgroup_record){ .manager = record->manager };
	return -1;
}

/*
 * Makes the folder that tracks the container's processes, and returns its lock. If several creates want one
 * cgroup, the one that wins this lock gets the other hierarchies too.
 */
static int make_and_lock(struct oci_arena *arena, struct cgroup_record *record, struct error *err)
{
	const struct cgroup_dir *dir = cgroup_dir_tracking(&record->dirs);
	if (make_folder(arena, dir, err) < 0)
		return -1;
	int lock = cgroup_lock(dir, err);
	return lock < 0 ? give_way(record, err) : lock;
}

/* Makes the v1 folders, except locked, which is there already. */
static int make_v1(struct oci_arena *arena, const struct cgroup_record *record,
		   const struct cgroup_dir *locked, struct error *err)
{
	for_each(dir, record->dirs)
		if (!cgroup_dir_is_v2(dir) && dir != locked && make_folder(arena, dir, err) < 0)
			return -1;
	const struct cgroup_dir *cpuset = cgroup_dir_v1(&record->dirs, "cpuset");
	if (!cpuset)
		return 0;
	if (inherit_cpuset(arena, cpuset, "cpuset.cpus", err) < 0)
		return -1;
	return inherit_cpuset(arena, cpuset, "cpuset.mems", err);
}

bool cgroup_precedes_clone(const struct cgroup_record *record)
{
	return cgroup_dir_v2(&record->dirs) && !record->unit;
}

int cgroup_make_before_clone(struct oci_arena *arena, const struct cgroup_plan *plan,
			     struct cgroup_record *record, struct cgroup_entry *entry, struct error *err)
{
	if (!cgroup_precedes_clone(record))
		return 0;
	const struct cgroup_dir *dir = cgroup_dir_v2(&record->dirs);
	entry->lock = make_and_lock(arena, record, err);
	if (entry->lock < 0)
		return -1;
	/*
	 * Controllers are enabled while the cgroup is empty. Once it holds a process, the kernel has to move
	 * that process for each, and waits for a machine-wide lock.
	 */
	bool all = plan->host.layout == CGROUP_LAYOUT_V2;
	if (cgroup_enable_controllers(arena, dir, &plan->settings, all, err) < 0)
		return -1;
	return cgroup_entry_add(entry, dir, dir->path, err);
}

static int start_scope(struct oci_arena *arena, const struct cgroup_plan *plan, struct cgroup_record *record,
		       pid_t pid, struct error *err)
{
	/* No lock is needed, as systemd gives a unit's name to only one of those who ask. */
	if (cgroup_systemd_start(arena, plan, record, pid, err) < 0)
		return give_way(record, err);
	/* systemd enables only the controllers that it knows, and it does not know hugetlb or rdma. */
	const struct cgroup_dir *dir = cgroup_dir_v2(&record->dirs);
	return dir ? cgroup_enable_controllers(arena, dir, &plan->settings, false, err) : 0;
}

static int restrict_devices(struct oci_arena *arena, const struct cgroup_plan *plan,
			    const struct cgroup_record *record, struct error *err)
{
	const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, "devices");
	if (!dir || !plan->devices.count)
		return 0;
	if (cgroup_dir_is_v2(dir))
		return cgroup_devices_bpf_set(arena, dir->path, dir->made > 0, &plan->devices, err);
	return cgroup_devices_v1_set(arena, dir->path, &plan->devices, err);
}

int cgroup_make_after_clone(struct oci_arena *arena, const struct cgroup_plan *plan,
			    struct cgroup_record *record, pid_t pid, struct cgroup_entry *entry,
			    struct error *err)
{
	/*
	 * On a host with only v1, the locked file is also the one by which the child enters that cgroup. It
	 * is sent to the child with the others, so the lock lasts until the child has entered.
	 */
	const struct cgroup_dir *locked = NULL;
	if (record->dirs.count && !record->unit && !cgroup_precedes_clone(record)) {
		locked = cgroup_dir_tracking(&record->dirs);
		int lock = make_and_lock(arena, record, err);
		if (lock < 0)
			return -1;
		entry->tasks[entry->count++] = lock;
	}
	if (record->unit && start_scope(arena, plan, record, pid, err) < 0)
		return -1;
	if (make_v1(arena, record, locked, err) < 0)
		return -1;
	if (cgroup_apply_settings(arena, &record->dirs, &plan->settings, plan->log, err) < 0)
		return -1;
	if (restrict_devices(arena, plan, record, err) < 0)
		return -1;
	for_each(dir, record->dirs)
		if (!cgroup_dir_is_v2(dir) && dir != locked &&
		    cgroup_entry_add(entry, dir, dir->path, err) < 0)
			return -1;
	return 0;
}

int cgroup_delegate(struct oci_arena *arena, const struct cgroup_record *record, uid_t uid, struct error *err)
{
	const struct cgroup_dir *dir = cgroup_dir_v2(&record->dirs);
	if (!dir || record->dirs.count > 1)
		return 0;
	const char *list = cgroup_file_text(arena, "/sys/kernel/cgroup", "delegate");
	struct oci_strings files = strings_split(
		arena, list ? list : "cgroup.procs\ncgroup.subtree_control\ncgroup.threads", "\n");

	scoped_fd folder = open(dir->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0 || fchownat(folder, "", uid, (gid_t)-1, AT_EMPTY_PATH) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot give cgroup %s to uid %u", dir->path, uid);
	for_each(file, files)
		if (fchownat(folder, *file, uid, (gid_t)-1, 0) < 0 && errno != ENOENT)
			return fail_errno(err, ERROR_SYSTEM, "cannot give %s/%s to uid %u", dir->path, *file,
					  uid);
	return 0;
}
