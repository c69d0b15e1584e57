#include "lifecycle/exec_cgroups.h"

#include <limits.h>
#include <string.h>

#include "cgroup/dir.h"
#include "sys/file.h"
#include "sys/number.h"
#include "sys/procfs.h"

/* The kernel holds a fork to pids.max, but not a move. member is a cgroup's folder, or a file in it. */
static int check_room(int proc, int member, struct error *err)
{
	char path[PATH_MAX];
	if (procfs_fd_path(proc, member, path, sizeof(path)) < 0)
		return fail_errno(err, "cannot find the container's cgroups");
	for (char *slash = NULL; (slash = strrchr(path, '/')); *slash = '\0') {
		char limit[32];
		uint64_t most = 0;
		uint64_t used = 0;
		if (cgroup_file_get(path, "pids.max", limit, sizeof(limit)) < 0) {
			if (errno == ENOENT || errno == ENOTDIR)
				continue;
			return fail_errno(err, "cannot read %s/pids.max", path);
		}
		if (!number_parse(limit, UINT64_MAX, &most))
			continue; /* "max" */
		if (cgroup_file_number(path, "pids.current", &used) < 0)
			return fail_errno(err, "cannot read %s/pids.current", path);
		if (used > most) {
			suggest(err, "raise the container's pids limit");
			errno = EAGAIN;
			return fail_errno(err, "cannot start a process in the container");
		}
	}
	return 0;
}

int exec_cgroups_admit(const struct runtime *rt, const struct cgroup_entry *cgroups, pid_t pid,
		       struct error *err)
{
	const char *number = oci_format(rt->arena, "%d", pid);
	for (size_t i = 0; i < cgroups->count; i++) {
		if (file_set_fd(cgroups->tasks[i], number) < 0)
			return fail_errno(err, "cannot enter the container's cgroups");
		if (check_room(rt->proc, cgroups->tasks[i], err) < 0)
			return -1;
	}
	if (cgroups->unified < 0)
		return 0;
	if (file_set(cgroups->unified, "cgroup.procs", number) < 0)
		return fail_errno(err, "cannot enter the container's cgroups");
	return check_room(rt->proc, cgroups->unified, err);
}
