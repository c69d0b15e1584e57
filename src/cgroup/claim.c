/* Looks at the cgroups that a plan names, and records which of them will be ours. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/lock.h"
#include "cgroup/fs/path.h"
#include "cgroup/fs/tree.h"
#include "cgroup/plan.h"
#include "cgroup/systemd/systemd.h"
#include "sys/text/names.h"
#include "sys/text/path.h"

const struct name cgroup_managers[] = {
	{ "cgroupfs", CGROUP_MANAGER_CGROUPFS },
	{ "systemd", CGROUP_MANAGER_SYSTEMD },
	{ "disabled", CGROUP_MANAGER_DISABLED },
	{ 0 },
};

/* Counts the missing components into dir->made, and returns the nearest folder that exists. */
static const char *find_existing(struct oci_arena *arena, struct cgroup_dir *dir, const char *own,
				 struct error *err)
{
	char *folder = oci_copy(arena, dir->path, strlen(dir->path));
	for (; !path_below(own, folder); cgroup_path_up(folder), dir->made++) {
		struct stat st;
		int result = stat(folder, &st);
		if (result == 0 && S_ISDIR(st.st_mode))
			break;
		if (result == 0) {
			suggest(err, "choose another id or linux.cgroupsPath");
			error_set(err, ERROR_INVALID_VALUE, 0, NULL,
				  "cannot use %s as a cgroup: it is a control file", folder);
			return NULL;
		}
		if (errno != ENOENT && errno != ENOTDIR && errno != EACCES) {
			error_set(err, ERROR_SYSTEM, errno, NULL, "cannot look at cgroup %s", folder);
			return NULL;
		}
	}
	return folder;
}

static bool may_write(const char *path)
{
	return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

/* 1, 0 with errno set, or -1. */
static int may_use(struct oci_arena *arena, struct cgroup_dir dir, const char *own, struct error *err)
{
	const char *existing = find_existing(arena, &dir, own, err);
	if (!existing)
		return -1;
	if (!may_write(dir.made ? existing : oci_format(arena, "%s/cgroup.procs", existing)))
		return 0;
	if (!cgroup_dir_is_v2(&dir))
		return 1;
	/* On v2, moving a process also takes the right to the cgroup that holds both ends. */
	char *common = oci_copy(arena, own, strlen(own));
	while (!path_below(dir.path, common))
		cgroup_path_up(common);
	return may_write(oci_format(arena, "%s/cgroup.procs", common));
}

/* The first field that cannot do without the plan's dir, or null. */
static const char *needed_by(const struct cgroup_plan *plan, const struct cgroup_dir *dir)
{
	for_each(setting, plan->settings)
		if (setting->need != CGROUP_NEED_NEVER && cgroup_dir_of(&plan->dirs, setting) == dir)
			return setting->field;
	return NULL;
}

static int check_unused(struct oci_arena *arena, const struct cgroup_dir *dir, const char *existing,
			const char *own, struct error *err)
{
	int populated = dir->made ? 0 : cgroup_tree_populated(arena, dir, err);
	if (populated)
		return populated < 0 ? -1 : cgroup_fail_in_use(dir, err);

	/* A new cgroup is born frozen below a frozen one. What holds us is not frozen. */
	struct cgroup_dir nearest = { dir->mount, dir->controllers, existing };
	struct cgroup_record alone = { .dirs = { &nearest, 1 } };
	int frozen = path_below(own, existing) ? 0 : cgroup_is_frozen(&alone, err);
	if (frozen > 0) {
		suggest(err, "thaw it, or choose another linux.cgroupsPath");
		return fail(err, ERROR_CGROUP_IN_USE, "the container's cgroup is unexpectedly frozen: %s",
			    existing);
	}
	return frozen;
}

/* A slice's folders are systemd's to remove, in the hierarchies that it looks after. */
static bool is_kept_by_systemd(struct cgroup_dir *dir)
{
	static const char *const kept[] = { "name=systemd", "cpu",     "cpuacct", "blkio",
					    "memory",       "devices", "pids" };
	struct cgroup_dirs alone = { dir, 1 };
	for (size_t i = 0; i < COUNT(kept); i++)
		if (cgroup_dir_for(&alone, kept[i]))
			return true;
	return false;
}

static int refuse_rootless(const char *field, const char *path, struct error *err)
{
	cgroup_suggest_delegation(err);
	return fail_errno_at(err, ERROR_NO_CGROUP, field, "cannot use cgroup %s", path);
}

/* The caller's own cgroup in dir's hierarchy. */
static const char *own_beside(struct oci_arena *arena, const struct cgroup_plan *plan,
			      const struct cgroup_dir *dir)
{
	const struct cgroup_hierarchy *hierarchy = plan->host.hierarchies.items;
	while (strcmp(hierarchy->mount, dir->mount) != 0)
		hierarchy++;
	return oci_format(arena, "%s%s", dir->mount, hierarchy->own);
}

int cgroup_choose(struct oci_arena *arena, const struct cgroup_plan *plan, struct cgroup_record *record,
		  struct error *err)
{
	*record = (struct cgroup_record){
		.manager = names_text(cgroup_managers, plan->manager),
		.dirs.items = oci_new(arena, struct cgroup_dir, plan->dirs.count),
	};
	const char *scope = plan->scope ? cgroup_systemd_locate(arena, plan, record, err) : NULL;
	if (plan->scope && !scope)
		return -1;

	for_each(planned, plan->dirs) {
		struct cgroup_dir dir = *planned;
		if (scope)
			dir.path = oci_format(arena, "%s%s", dir.mount, scope);
		int usable = plan->rootless && !scope
				     ? may_use(arena, dir, own_beside(arena, plan, &dir), err)
				     : 1;
		if (usable < 0)
			return -1;
		if (usable) {
			record->dirs.items[record->dirs.count++] = dir;
			continue;
		}
		const char *field = needed_by(plan, planned);
		bool last_chance =
			!record->dirs.count && index_of(planned, plan->dirs) + 1 == plan->dirs.count;
		if (field || (plan->path_given && last_chance))
			return refuse_rootless(field ? field : "linux.cgroupsPath", dir.path, err);
	}
	return 0;
}

int cgroup_claim(struct oci_arena *arena, const struct cgroup_plan *plan, struct cgroup_record *record,
		 struct error *err)
{
	for_each(dir, record->dirs) {
		const char *own = own_beside(arena, plan, dir);
		const char *existing = find_existing(arena, dir, own, err);
		if (!existing)
			return -1;
		/*
		 * A name that nobody chose must not lead us to change, and later remove, a cgroup of
		 * the host's.
		 */
		if (!plan->path_given && !plan->scope && !dir->made) {
			suggest(err, "choose another ID or a linux.cgroupsPath, or remove that cgroup");
			return fail(err, ERROR_CGROUP_IN_USE, "cgroup %s exists already", dir->path);
		}
		if (check_unused(arena, dir, existing, own, err) < 0)
			return -1;
		if (plan->scope && dir->made > 1 && is_kept_by_systemd(dir))
			dir->made = 1;
	}
	return 0;
}
