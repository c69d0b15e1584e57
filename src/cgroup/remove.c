/* Removes a container's cgroups. */
#include <string.h>
#include <unistd.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/path.h"
#include "cgroup/fs/tree.h"
#include "cgroup/fs/wait.h"
#include "cgroup/systemd/systemd.h"

enum { REMOVE_TIMEOUT_MS = 10000, LEAVE_TIMEOUT_MS = 1000 };

/* Whether the errno of a failed rmdir means that there is no folder of ours to remove. */
static bool nothing_to_remove(const struct cgroup_dir *dir)
{
	if (cgroup_gone())
		return true;
	/*
	 * A refusal does not count in two cases. A read-only mount refuses even if the folder does not exist,
	 * and the caller may have no right to remove a cgroup that existed before the container.
	 */
	int cause = errno;
	bool refused = cause == EROFS || cause == EACCES || cause == EPERM;
	bool nothing = refused && (!dir->made || access(dir->path, F_OK) < 0);
	errno = cause;
	return nothing;
}

/*
 * Returns 1 if another container has taken the cgroup since ours stopped, 0 if not, or -1. The sign is that
 * processes stay in it. The child of a create that was killed may also be there, but exits in a moment.
 */
static int is_taken_over(const struct cgroup_dir *dir, struct error *err)
{
	struct cgroup_wait wait = cgroup_wait_start(LEAVE_TIMEOUT_MS);
	for (;;) {
		scoped_arena arena = { 0 };
		int populated = cgroup_tree_populated(&arena, dir, err);
		if (populated <= 0 || !cgroup_wait_pause(&wait))
			return populated;
	}
}

/*
 * Returns 0 once the folder is gone, 1 if another container has taken it over, or -1. rmdir gives EBUSY while
 * there are cgroups below, and until the last process has finished its exit.
 */
static int remove_folder(const struct cgroup_dir *dir, struct error *err)
{
	struct cgroup_wait wait = cgroup_wait_start(REMOVE_TIMEOUT_MS);
	for (bool first = true; rmdir(dir->path) < 0; first = false) {
		if (nothing_to_remove(dir))
			return 0;
		if (errno != EBUSY)
			return fail_errno(err, ERROR_SYSTEM, "cannot remove cgroup %s", dir->path);
		if (!first && !cgroup_wait_pause(&wait)) {
			suggest(err,
				"end the processes that another pid namespace has in it, and delete again");
			return fail(err, ERROR_CONTAINER_STUCK, "cannot remove cgroup %s: it stays busy",
				    dir->path);
		}
		int taken = is_taken_over(dir, err);
		if (taken)
			return taken;
		if (cgroup_tree_prune(dir->path) < 0 && errno != EBUSY)
			return fail_errno(err, ERROR_SYSTEM, "cannot remove the cgroups below %s", dir->path);
	}
	return 0;
}

/* Removes the parents that create made, up to the first that another container has come to use. */
static void remove_parents(struct oci_arena *arena, const struct cgroup_dir *dir)
{
	char *folder = oci_copy(arena, dir->path, strlen(dir->path));
	for (uint32_t level = 1; level < dir->made; level++) {
		cgroup_path_up(folder);
		if (rmdir(folder) < 0 && !cgroup_gone())
			return;
	}
}

int cgroup_remove(struct oci_arena *arena, const struct cgroup_record *record, struct error *err)
{
	if (record->unit && record->dirs.count) {
		/* Stopping the unit would kill a container that has since taken its name. */
		int taken = is_taken_over(cgroup_dir_tracking(&record->dirs), err);
		if (taken)
			return taken < 0 ? -1 : 0;
		if (cgroup_systemd_stop(record, err) < 0)
			return -1;
	}
	int result = 0;
	for_each(dir, record->dirs) {
		int taken = remove_folder(dir, err);
		if (taken > 0)
			break;
		if (taken < 0)
			result = -1;
		remove_parents(arena, dir);
	}
	return result;
}
