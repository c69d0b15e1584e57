#include "cgroup/fs/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/wait.h"
#include "libocispec/list.h"
#include "sys/fd.h"
#include "sys/file.h"
#include "sys/text/number.h"

enum { FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC };

/* An item of the walk's stack: a cgroup that is still to be entered or, once entered, still to be left. */
struct step {
	struct step *next;
	const char *name;
	bool entered;
};

struct visitor {
	int (*enter)(int folder, void *context);
	int (*leave)(int parent, const char *name);
	void *context;
};

static int push_children(struct oci_arena *arena, int folder, struct step **stack)
{
	alignas(struct dirent64) char buffer[8192];
	ssize_t length = 0;
	while ((length = getdents64(folder, buffer, sizeof(buffer))) > 0) {
		for (ssize_t at = 0; at < length;) {
			const struct dirent64 *entry = (const void *)(buffer + at);
			at += entry->d_reclen;
			if (entry->d_type != DT_DIR || strcmp(entry->d_name, ".") == 0 ||
			    strcmp(entry->d_name, "..") == 0)
				continue;
			struct step *step = oci_new(arena, struct step, 1);
			*step = (struct step){ *stack,
					       oci_copy(arena, entry->d_name, strlen(entry->d_name)) };
			*stack = step;
		}
	}
	return (int)length;
}

static int visit(struct oci_arena *arena, int folder, const struct visitor *visitor, struct step **stack)
{
	int result = visitor->enter ? visitor->enter(folder, visitor->context) : 0;
	if (result >= 0)
		result = push_children(arena, folder, stack);
	return result < 0 && !cgroup_gone() ? -1 : 0;
}

/* Replaces *folder by its entry of this name. */
static int move_to(int *folder, const char *name)
{
	int next = openat(*folder, name, FOLDER_FLAGS);
	if (next < 0)
		return -1;
	fd_drop(folder);
	*folder = next;
	return 0;
}

/*
 * Walks depth first. It holds one descriptor and builds no path, so no depth can exhaust either. Going up by
 * ".." is safe, because a cgroup never changes its parent.
 */
static int walk(const char *top, const struct visitor *visitor)
{
	scoped_arena arena = { 0 };
	struct step *stack = NULL;
	scoped_fd folder = open(top, FOLDER_FLAGS);
	if (folder < 0)
		return cgroup_gone() ? 0 : -1;
	if (visit(&arena, folder, visitor, &stack) < 0)
		return -1;

	while (stack) {
		struct step *step = stack;
		if (step->entered) {
			stack = step->next;
			if (move_to(&folder, "..") < 0)
				return -1;
			if (visitor->leave && visitor->leave(folder, step->name) < 0 && !cgroup_gone())
				return -1;
		} else if (move_to(&folder, step->name) == 0) {
			step->entered = true;
			if (visit(&arena, folder, visitor, &stack) < 0)
				return -1;
		} else if (cgroup_gone()) {
			stack = step->next;
		} else {
			return -1;
		}
	}
	return 0;
}

struct census {
	struct oci_arena *arena;
	struct cgroup_pids pids;
	bool unseen; /* there is a process outside our pid namespace, which v2 lists as 0 */
};

static int census_enter(int folder, void *context)
{
	struct census *census = context;
	struct oci_text text;
	/* The processes of a threaded cgroup are listed further up. */
	if (file_read(census->arena, folder, "cgroup.procs", 4 * (size_t)OCI_MAX_SIZE, &text) < 0)
		return errno == EOPNOTSUPP ? 0 : -1;
	uint64_t pid = 0;
	for (const char *at = text.bytes; number_scan(&at, INT32_MAX, &pid); at += *at == '\n') {
		if (pid)
			list_add(census->arena, &census->pids, (pid_t)pid);
		else
			census->unseen = true;
	}
	return 0;
}

static int census_take(struct oci_arena *arena, const char *folder, struct census *census, struct error *err)
{
	*census = (struct census){ arena, { oci_new(arena, pid_t, 0), 0 } }; /* not null, for qsort */
	if (walk(folder, &(struct visitor){ .enter = census_enter, .context = census }) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot list the processes of cgroup %s", folder);
	return 0;
}

static int compare_pids(const void *left, const void *right)
{
	return *(const pid_t *)left - *(const pid_t *)right;
}

int cgroup_tree_pids(struct oci_arena *arena, const char *folder, struct cgroup_pids *pids, struct error *err)
{
	struct census census;
	if (census_take(arena, folder, &census, err) < 0)
		return -1;
	qsort(census.pids.items, census.pids.count, sizeof(pid_t), compare_pids);
	/* On v1, a process is listed wherever one of its threads is. */
	*pids = (struct cgroup_pids){ census.pids.items, 0 };
	for_each(pid, census.pids)
		if (!pids->count || pids->items[pids->count - 1] != *pid)
			pids->items[pids->count++] = *pid;
	return 0;
}

bool cgroup_pids_have(const struct cgroup_pids *pids, pid_t pid)
{
	return bsearch(&pid, pids->items, pids->count, sizeof(pid), compare_pids);
}

int cgroup_tree_populated(struct oci_arena *arena, const struct cgroup_dir *dir, struct error *err)
{
	if (cgroup_dir_is_v2(dir) && cgroup_wait_event(dir->path, "populated", false, 0) > 0)
		return 0;
	/*
	 * cgroup.events still counts a process in the last steps of its exit. The lists do not, so they
	 * decide.
	 */
	struct census census;
	if (census_take(arena, dir->path, &census, err) < 0)
		return -1;
	return census.pids.count || census.unseen;
}

static int thaw_enter(int folder, void *context)
{
	(void)context;
	return file_set(folder, "freezer.state", "THAWED");
}

int cgroup_tree_thaw(const char *folder)
{
	return walk(folder, &(struct visitor){ .enter = thaw_enter });
}

static int prune_leave(int parent, const char *name)
{
	return unlinkat(parent, name, AT_REMOVEDIR);
}

int cgroup_tree_prune(const char *folder)
{
	return walk(folder, &(struct visitor){ .leave = prune_leave });
}
