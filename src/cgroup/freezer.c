#include "cgroup/freezer.h"

#include <string.h>

#include "cgroup/dir.h"
#include "cgroup/wait.h"

enum { PAUSE_TIMEOUT_MS = 10000, HOLD_TIMEOUT_MS = 1000 };

/* These two return 1 once done, 0 when the time is up, or -1 with errno set. */
static int change_v1(const char *folder, bool frozen, int timeout_ms)
{
	const char *wanted = frozen ? "FROZEN" : "THAWED";
	struct cgroup_wait wait = cgroup_wait_start(timeout_ms);
	for (unsigned round = 1;; round++) {
		/* A process that waits for a frozen one, as after vfork, freezes only in a fresh attempt. */
		if (round % 16 == 0 && cgroup_file_set(folder, "freezer.state", "THAWED") == 0)
			cgroup_wait_pause(&wait);
		char state[16];
		if (cgroup_file_set(folder, "freezer.state", wanted) < 0 ||
		    cgroup_file_get(folder, "freezer.state", state, sizeof(state)) < 0)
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
	/* A container that is half frozen is of no use to anyone. */
	if (done == 0 && frozen)
		change_version(dir->path, false, 0);
	return done;
}

int cgroup_freeze(const struct cgroup_record *record, bool frozen, struct error *err)
{
	const char *verb = frozen ? "freeze" : "thaw";
	const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, "freezer");
	if (!dir) {
		suggest(err, "create it as root or in a delegated cgroup, and with cgroups enabled");
		return fail(err, ERROR_HOST, "cannot %s the container: it has no freezer cgroup", verb);
	}
	int done = change(dir, frozen, PAUSE_TIMEOUT_MS);
	if (done < 0)
		return fail_errno(err, "cannot %s cgroup %s", verb, dir->path);
	if (!done)
		return fail(err, ERROR_STATE, "cannot %s cgroup %s: %s", verb, dir->path,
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
	if (frozen < 0)
		return cgroup_gone() ? 0 : fail_errno(err, "cannot read the freezer of %s", dir->path);
	return frozen;
}

bool cgroup_freezer_hold(const struct cgroup_record *record)
{
	struct error ignored;
	const struct cgroup_dir *dir = cgroup_dir_for(&record->dirs, "freezer");
	return dir && cgroup_is_frozen(record, &ignored) == 0 && change(dir, true, HOLD_TIMEOUT_MS) > 0;
}

void cgroup_freezer_release(const struct cgroup_record *record, bool held)
{
	if (held)
		change(cgroup_dir_for(&record->dirs, "freezer"), false, HOLD_TIMEOUT_MS);
}
