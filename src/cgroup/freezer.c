#include "cgroup/freezer.h"

#include <string.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/path.h"
#include "cgroup/fs/tree.h"
#include "cgroup/fs/wait.h"

enum { PAUSE_TIMEOUT_MS = 10000, HOLD_TIMEOUT_MS = 1000, PARENT_TIMEOUT_MS = 2000 };

/* change_v1, change_v2 and change return 1 once done, 0 when the time is up, or -1 with errno set. */
static int change_v1(const char *folder, bool frozen, int timeout_ms)
{
	const char *wanted = frozen ? "FROZEN" : "THAWED";
	struct cgroup_wait wait = cgroup_wait_start(timeout_ms);
	for (unsigned round = 1;; round++) {
		/*
		 * A process that waits for a frozen one, as after vfork, can hold up the freeze for ever.
		 * Thawing now and then lets it get past that wait.
		 */
		if (round % 16 == 0 && cgroup_file_set(folder, "freezer.state", "THAWED") == 0)
			cgroup_wait_pause(&wait);
		char state[16];
		if (cgroup_file_set(folder, "freezer.state", wanted) < 0)
			return -1;
		if (cgroup_file_get(folder, "freezer.state", state, sizeof(state)) < 0)
			return -1;
		if (strcmp(state, wanted) == 0)
			return 1;
		if (!frozen || !cgroup_wait_pause(&wait))
			return 0;
	}
}

static int change_v2(const char *folder, bool frozen, int timeout_ms)
{
	if (cgroup_file_set(folder, "cgroup.freeze", frozen ? "1" : "0") < 0)
		return -1;
	return cgroup_wait_event(folder, "frozen", frozen, timeout_ms);
}

static int change(const struct cgroup_dir *dir, bool frozen, int timeout_ms)
{
	int (*change_version)(const char *, bool, int) = cgroup_dir_is_v2(dir) ? change_v2 : change_v1;
	int done = change_version(dir->path, frozen, timeout_ms);
	/* A freeze that failed is undone, so that the container is not left half frozen. */
	if (done <= 0 && frozen) {
		int cause = errno;
		change_version(dir->path, false, 0);
		errno = cause;
	}
	return done;
}

int cgroup_freeze(const struct cgroup_record *record, bool frozen, struct error *err)
{
	const char *verb = frozen ? "freeze" : "thaw";
	const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, "freezer");
	if (!dir) {
		suggest(err, "create it as root or in a delegated cgroup, and with cgroups enabled");
		return fail(err, ERROR_NO_CGROUP, "cannot %s the container: it has no freezer cgroup", verb);
	}
	int done = change(dir, frozen, PAUSE_TIMEOUT_MS);
	if (done < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot %s cgroup %s", verb, dir->path);
	if (!done)
		return fail(err, ERROR_CONTAINER_STUCK, "cannot %s cgroup %s: %s", verb, dir->path,
			    frozen ? "a process is stuck in the kernel" : "a parent cgroup is frozen");
	return 0;
}

int cgroup_is_frozen(const struct cgroup_record *record, struct error *err)
{
	const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, "freezer");
	if (!dir)
		return 0;
	char state[16];
	int frozen = -1;
	if (cgroup_dir_is_v2(dir))
		frozen = cgroup_wait_event(dir->path, "frozen", true, 0);
	else if (cgroup_file_get(dir->path, "freezer.state", state, sizeof(state)) == 0)
		frozen = strcmp(state, "THAWED") != 0;
	if (frozen >= 0)
		return frozen;
	return cgroup_gone() ? 0 : fail_errno(err, ERROR_SYSTEM, "cannot read the freezer of %s", dir->path);
}

struct cgroup_hold cgroup_freezer_hold(const struct cgroup_record *record)
{
	struct cgroup_hold hold = { 0 };
	const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, "freezer");
	if (!dir || cgroup_is_frozen(record, &(struct error){ 0 }) != 0)
		return hold;
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &hold.mask);
	hold.frozen = change(dir, true, HOLD_TIMEOUT_MS) > 0;
	if (!hold.frozen)
		sigprocmask(SIG_SETMASK, &hold.mask, NULL);
	return hold;
}

void cgroup_freezer_release(const struct cgroup_record *record, const struct cgroup_hold *hold)
{
	if (!hold->frozen)
		return;
	change(cgroup_dir_for(&record->dirs, "freezer"), false, HOLD_TIMEOUT_MS);
	sigprocmask(SIG_SETMASK, &hold->mask, NULL);
}

static bool flag_is_set(const char *folder, const char *file)
{
	uint64_t value = 0;
	return cgroup_file_number(folder, file, &value) == 0 && value;
}

/* A cgroup above the container's is not ours to thaw, but its owner may be holding it only for a moment. */
static int await_parents(const struct cgroup_dir *dir, struct error *err)
{
	struct cgroup_wait wait = cgroup_wait_start(PARENT_TIMEOUT_MS);
	do {
		if (!flag_is_set(dir->path, "freezer.parent_freezing"))
			return 0;
	} while (cgroup_wait_pause(&wait));

	scoped_arena arena = { 0 };
	char *parent = oci_copy(&arena, dir->path, strlen(dir->path));
	do
		cgroup_path_up(parent);
	while (strlen(parent) > strlen(dir->mount) && !flag_is_set(parent, "freezer.self_freezing"));
	suggest(err, "write THAWED to its freezer.state, and try again");
	return fail(err, ERROR_CONTAINER_STUCK,
		    "the container's processes cannot end while cgroup %s is frozen", parent);
}

int cgroup_freezer_thaw_v1(const struct cgroup_record *record, struct error *err)
{
	const struct cgroup_dir *dir = cgroup_dir_v1(&record->dirs, "freezer");
	if (!dir)
		return 0;
	if (cgroup_tree_thaw(dir->path) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot thaw cgroup %s", dir->path);
	return await_parents(dir, err);
}
