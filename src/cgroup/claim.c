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
#include "libocispec/list.h"
#include "sys/text/names.h"
#include "sys/text/path.h"

/*
 * Returns the nearest folder at or above dir's that exists, or null, and adds the number of missing
 * components to dir->made. own is the caller's cgroup, whose ancestors are known to exist.
 */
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

/* Returns 1 if the caller may make dir and move a process there, 0 with errno set if not, or -1. */
static int may_use(struct oci_arena *arena, struct cgroup_dir dir, const char *own, struct error *err)
{
	const char *existing = find_existing(arena, &dir, own, err);
	if (!existing)
		return -1;
	if (!may_write(dir.made ? existing : oci_format(arena, "%s/cgroup.procs", existing)))
		return 0;
	if (!cgroup_dir_is_v2(&dir))
		return 1;
	/* On v2, moving a process also needs write access to the common ancestor of the two cgroups. */
	char *common = oci_copy(arena, own, strlen(own));
	while (!path_below(dir.path, common))
		cgroup_path_up(common);
	return may_write(oci_format(arena, "%s/cgroup.procs", common));
}

/* Returns the first config field whose limit cannot be enforced without dir, or null. */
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
	if (populated < 0)
		return -1;
	if (populated)
		return cgroup_fail_in_use(dir, err);

	/*
	 * A new cgroup below a frozen one is frozen too. A cgroup that holds the caller needs no check, since
	 * the caller is running.
	 */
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

/* Whether systemd manages dir's hierarchy, and so removes the folders of slices there itself. */
static bool is_managed_by_systemd(struct cgroup_dir *dir)
{
	static const char *const managed[] = { "name=systemd", "cpu",     "cpuacct", "blkio",
					       "memory",       "devices", "pids" };
	struct cgroup_dirs alone = { dir, 1 };
	for (size_t i = 0; i < COUNT(managed); i++)
		if (cgroup_dir_for(&alone, managed[i]))
			return true;
	return false;
}

static int refuse_rootless(const char *field, const char *path, struct error *err)
{
	cgroup_suggest_delegation(err);
	return fail_errno_at(err, ERROR_NO_CGROUP, field, "cannot use cgroup %s", path);
}

/* Returns the folder of the caller's own cgroup in dir's hierarchy. */
static const char *callers_cgroup(struct oci_arena *arena, const struct cgroup_plan *plan,
				  const struct cgroup_dir *dir)
{
	const struct cgroup_hierarchy *hierarchy = plan->host.hierarchies.items;
	while (strcmp(hierarchy->mount, dir->mount) != 0)
		hierarchy++;
	return oci_format(arena, "%s%s", dir->mount, hierarchy->own);
}

static int choose_scope_dirs(struct oci_arena *arena, const struct cgroup_plan *plan,
			     struct cgroup_record *record, struct error *err)
{
	const char *scope = cgroup_systemd_locate(arena, plan, record, err);
	if (!scope)
		return -1;
	for_each(planned, plan->dirs) {
		struct cgroup_dir dir = *planned;
		dir.path = oci_format(arena, "%s%s", dir.mount, scope);
		list_add(arena, &record->dirs, dir);
	}
	return 0;
}

/*
 * A rootless container goes without a cgroup that it may not use, unless a limit needs that one, or the
 * config gave a path and no hierarchy allows it.
 */
static int choose_usable_dirs(struct oci_arena *arena, const struct cgroup_plan *plan,
			      struct cgroup_record *record, struct error *err)
{
	for_each(dir, plan->dirs) {
		int usable = plan->rootless ? may_use(arena, *dir, callers_cgroup(arena, plan, dir), err) : 1;
		if (usable < 0)
			return -1;
		if (usable) {
			list_add(arena, &record->dirs, *dir);
			continue;
		}
		const char *field = needed_by(plan, dir);
		if (field)
			return refuse_rootless(field, dir->path, err);
		if (plan->path_given && !record->dirs.count && dir == list_last(&plan->dirs))
			return refuse_rootless("linux.cgroupsPath", dir->path, err);
	}
	return 0;
}

int cgroup_choose(struct oci_arena *arena, const struct cgroup_plan *plan, struct cgroup_record *record,
		  struct error *err)
{
	*record = (struct cgroup_record){
		.manager = names_text(cgroup_managers, plan->manager),
		.dirs.items = oci_new(arena, struct cgroup_dir, 0), /* stored even if it stays empty */
	};
	if (plan->scope)
		return choose_scope_dirs(arena, plan, record, err);
	return choose_usable_dirs(arena, plan, record, err);
}

int cgroup_claim(struct oci_arena *arena, const struct cgroup_plan *plan, struct cgroup_record *record,
		 struct error *err)
{
	for_each(dir, record->dirs) {
		const char *own = callers_cgroup(arena, plan, dir);
		const char *existing = find_existing(arena, dir, own, err);
		if (!existing)
			return -1;
		/*
		 * With no linux.cgroupsPath the name comes from the id, and may by chance be that of one of
		 * the host's cgroups. That one must not be changed, and later removed.
		 */
		if (!plan->path_given && !plan->scope && !dir->made) {
			suggest(err, "choose another ID or a linux.cgroupsPath, or remove that cgroup");
			return fail(err, ERROR_CGROUP_IN_USE, "cgroup %s exists already", dir->path);
		}
		if (check_unused(arena, dir, existing, own, err) < 0)
			return -1;
		if (plan->scope && dir->made > 1 && is_managed_by_systemd(dir))
			dir->made = 1;
	}
	return 0;
}
