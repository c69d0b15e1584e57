#include "cgroup/branch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/text.h"
#include "cgroup/plan.h"
#include "cgroup/settings/apply.h"
#include "libocispec/list.h"

/* A v2 cgroup can give its children a controller only while it holds no process, so init moves aside. */
int cgroup_branch_prepare(struct oci_arena *arena, const struct cgroup_record *trunk, pid_t init,
			  struct error *err)
{
	static const char *const controllers[] = { "memory", "pids" };
	const struct cgroup_dir *dir = cgroup_dir_v2(&trunk->dirs);
	char offered[256];
	if (!dir)
		return 0;
	if (cgroup_file_get(dir->path, "cgroup.controllers", offered, sizeof(offered)) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot read the controllers of %s", dir->path);
	const char *wanted = "";
	for (size_t i = 0; i < COUNT(controllers); i++)
		if (cgroup_text_has(offered, controllers[i], strlen(controllers[i])))
			wanted = oci_format(arena, "%s +%s", wanted, controllers[i]);
	if (!*wanted)
		return 0;

	const char *aside = oci_format(arena, "%s/init", dir->path);
	if (mkdir(aside, 0755) < 0 ||
	    cgroup_file_set(aside, "cgroup.procs", oci_format(arena, "%d", init)) < 0 ||
	    cgroup_file_set(dir->path, "cgroup.subtree_control", wanted) < 0)
		return fail_errno(err, ERROR_NO_CGROUP, "cannot divide cgroup %s", dir->path);
	return 0;
}

static bool is_counting(const struct cgroup_dirs *dirs, const struct cgroup_dir *dir)
{
	return dir == cgroup_dir_for(dirs, "memory") || dir == cgroup_dir_for(dirs, "pids") ||
	       dir == cgroup_dir_for(dirs, "cpuacct");
}

static int make_folder(const struct cgroup_dir *dir, struct cgroup_entry *entry, struct error *err)
{
	if (mkdir(dir->path, 0755) < 0)
		return fail_errno(err, ERROR_NO_CGROUP, "cannot make cgroup %s", dir->path);
	int file = cgroup_file_open(dir->path, cgroup_dir_is_v2(dir) ? "cgroup.procs" : "tasks", O_WRONLY);
	if (file < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot open cgroup %s", dir->path);
	entry->tasks[entry->count++] = file;
	return 0;
}

int cgroup_branch_make(struct oci_arena *arena, const struct cgroup_record *trunk, const char *name,
		       const struct oci_resources *resources, struct cgroup_record *branch,
		       struct cgroup_entry *entry, struct error *err)
{
	*branch = (struct cgroup_record){ .manager = trunk->manager };
	for_each(dir, trunk->dirs)
		if (is_counting(&trunk->dirs, dir))
			list_add(arena, &branch->dirs,
				 { dir->mount, dir->controllers, oci_format(arena, "%s/%s", dir->path, name),
				   1 });

	struct cgroup_request request = { .config = &(struct oci_config){ .oci_version = OCI_VERSION_MAX } };
	struct cgroup_limits limits = { .arena = arena,
					.dirs = &branch->dirs,
					.current = CGROUP_CURRENT_NEW };
	if (cgroup_plan_resources(&request, resources, &limits, NULL, err) < 0)
		return -1;
	for_each(dir, branch->dirs)
		if (make_folder(dir, entry, err) < 0)
			return -1;
	return cgroup_apply_settings(arena, &branch->dirs, &limits.settings, NULL, err);
}

void cgroup_branch_remove(struct cgroup_record *branch)
{
	for_each(dir, branch->dirs)
		rmdir(dir->path);
	*branch = (struct cgroup_record){ 0 };
}
