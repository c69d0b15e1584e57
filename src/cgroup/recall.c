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
	/*
	 * The pids that are in the freezer cgroup already. They are listed before any search, so that one of
	 * them that ends meanwhile is not taken for a stray.
	 */
	struct cgroup_pids present;
};

/*
 * A move fails for a process that has just ended, so failure is ignored. If a process does stay frozen, the
 * wait after SIGKILL reports it.
 */
static void move_back(const struct recall *recall, pid_t pid)
{
	char text[16];
	snprintf(text, sizeof(text), "%d", pid);
	if (!cgroup_pids_have(&recall->present, pid))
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
	/* A namespace that holds this process is not the container's own, whatever the record says. */
	if (is_inside(proc, getpid(), &wanted))
		return 0;

	scoped_fd folder = procfs_open(proc, ".", O_RDONLY | O_DIRECTORY);
	DIR *listing = folder < 0 ? NULL : fdopendir(folder);
	if (!listing)
		return fail_errno(err, ERROR_SYSTEM, "cannot list /proc");
	fd_take(&folder); /* The listing closes it. */
	for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
		uint64_t pid = 0;
		if (number_parse(entry->d_name, INT32_MAX, &pid) &&
		    !cgroup_pids_have(&recall->present, (pid_t)pid) && is_inside(proc, (pid_t)pid, &wanted))
			move_back(recall, (pid_t)pid);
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
	if (cgroup_tree_pids(arena, freezer->path, &recall.present, err) < 0)
		return -1;
	if (init)
		move_back(&recall, init);
	if (pid_namespace >= 0)
		return search_namespace(&recall, proc, pid_namespace, err);

	/* Without a namespace, only another hierarchy still knows which processes are the container's. */
	const struct cgroup_dir *pids_dir = cgroup_dir_for(&record->dirs, "pids");
	struct cgroup_pids all = { 0 };
	if (pids_dir && cgroup_tree_pids(arena, pids_dir->path, &all, err) < 0)
		return -1;
	for_each(pid, all)
		move_back(&recall, *pid);
	return 0;
}
