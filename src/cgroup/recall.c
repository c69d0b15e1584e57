/* Finds the processes that were moved out of a container's v1 freezer cgroup, and moves them back. */
#include <dirent.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/tree.h"
#include "sys/fd.h"
#include "sys/procfs.h"
#include "sys/text/number.h"

struct recall {
	const char *freezer;
	struct cgroup_pids home; /* Listed before any search, so a process that has just ended is no stray. */
};

/* A move fails for a process that has just ended, so any failure is left to the wait that follows. */
static void bring_home(const struct recall *recall, pid_t pid)
{
	char text[16];
	snprintf(text, sizeof(text), "%d", pid);
	if (!cgroup_pids_have(&recall->home, pid))
		cgroup_file_set(recall->freezer, "cgroup.procs", text);
}

/* Whether a process is in the wanted pid namespace, or in one below it. */
static bool is_inside(int proc, pid_t pid, const struct stat *wanted)
{
	char path[32];
	snprintf(path, sizeof(path), "%d/ns/pid", pid);
	scoped_fd namespace = procfs_follow(proc, path, O_RDONLY);
	for (struct stat st; namespace >= 0 && fstat(namespace, &st) == 0;) {
		if (st.st_dev == wanted->st_dev && st.st_ino == wanted->st_ino)
			return true;
		int parent = ioctl(namespace, NS_GET_PARENT);
		fd_drop(&namespace);
		namespace = parent;
	}
	return false;
}

static int search_namespace(const struct recall *recall, int proc, int namespace, struct error *err)
{
	struct stat wanted;
	if (fstat(namespace, &wanted) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot examine the container's pid namespace");
	/* A namespace that holds us is not the container's own, whatever its record says. */
	if (is_inside(proc, getpid(), &wanted))
		return 0;

	scoped_fd folder = procfs_open(proc, ".", O_RDONLY | O_DIRECTORY);
	DIR *listing = folder < 0 ? NULL : fdopendir(folder);
	if (!listing)
		return fail_errno(err, ERROR_SYSTEM, "cannot list /proc");
	fd_take(&folder); /* The listing closes it. */
	for (const struct dirent *entry = NULL; (entry = readdir(listing));) {
		uint64_t pid = 0;
		if (number_parse(entry->d_name, INT32_MAX, &pid) &&
		    !cgroup_pids_have(&recall->home, (pid_t)pid) && is_inside(proc, (pid_t)pid, &wanted))
			bring_home(recall, (pid_t)pid);
	}
	closedir(listing);
	return 0;
}

int cgroup_recall(struct oci_arena *arena, int proc, const struct cgroup_record *record, pid_t init,
		  int pid_namespace, struct error *err)
{
	const struct cgroup_dir *freezer = cgroup_dir_v1(&record->dirs, "freezer");
	if (!freezer)
		return 0;
	struct recall recall = { freezer->path };
	if (cgroup_tree_pids(arena, freezer->path, &recall.home, err) < 0)
		return -1;
	if (init)
		bring_home(&recall, init);
	if (pid_namespace >= 0)
		return search_namespace(&recall, proc, pid_namespace, err);

	/* Without a namespace, only another hierarchy still knows which processes are the container's. */
	const struct cgroup_dir *witness = cgroup_dir_for(&record->dirs, "pids");
	struct cgroup_pids all = { 0 };
	if (witness && cgroup_tree_pids(arena, witness->path, &all, err) < 0)
		return -1;
	for_each(pid, all)
		bring_home(&recall, *pid);
	return 0;
}
