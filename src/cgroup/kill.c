/* Lists and signals every process of a container. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>

#include "cgroup/freezer.h"
#include "cgroup/fs/dir.h"
#include "cgroup/fs/tree.h"
#include "cgroup/fs/wait.h"
#include "libocispec/list.h"
#include "sys/fd.h"

enum { BATCH = 256, KILL_TIMEOUT_MS = 30000, ROUND_TIMEOUT_MS = 100 };

int cgroup_list_pids(struct oci_arena *arena, const struct cgroup_record *record, struct cgroup_pids *pids,
		     struct error *err)
{
	const struct cgroup_dir *dir = cgroup_dir_tracking(&record->dirs);
	*pids = (struct cgroup_pids){ oci_new(arena, pid_t, 0), 0 };
	return dir ? cgroup_tree_pids(arena, dir->path, pids, err) : 0;
}

struct batch {
	size_t count;
	int pidfds[BATCH]; /* -1 for a process that has ended */
};

/* Opens as many of the processes as the limit on descriptors allows, but at least one. */
static int batch_open(struct batch *batch, const char *folder, const pid_t *pids, size_t count,
		      struct error *err)
{
	/* Listing the cgroup afterwards takes two descriptors, which these keep free for it. */
	scoped_fd first_spare = open(folder, O_PATH | O_CLOEXEC);
	scoped_fd second_spare = open(folder, O_PATH | O_CLOEXEC);
	for (batch->count = 0; batch->count < count && batch->count < BATCH; batch->count++) {
		int pidfd = (int)syscall(SYS_pidfd_open, pids[batch->count], 0);
		if (pidfd < 0 && (errno == EMFILE || errno == ENFILE) && batch->count)
			break;
		/* For a process that is just being reaped, kernels give any of these. */
		if (pidfd < 0 && errno != ESRCH && errno != EINVAL && errno != ENOENT)
			return fail_errno(err, ERROR_SYSTEM, "cannot open process %d", pids[batch->count]);
		batch->pidfds[batch->count] = pidfd;
	}
	return 0;
}

/*
 * Signals the first few of pids, and returns how many, or -1. *last receives the pidfd of one of them. The
 * cgroup is listed again after the pidfds are opened, in case a pid has been reused: if a pid is still
 * listed, its pidfd names either that member or a process that is dead.
 */
static ssize_t signal_batch(const char *folder, const pid_t *pids, size_t count, int signal, int *last,
			    struct error *err)
{
	struct batch batch;
	int result = batch_open(&batch, folder, pids, count, err);
	scoped_arena arena = { 0 };
	struct cgroup_pids listed = { 0 };
	if (result == 0)
		result = cgroup_tree_pids(&arena, folder, &listed, err);
	for (size_t i = 0; i < batch.count; i++) {
		scoped_fd pidfd = batch.pidfds[i];
		if (pidfd < 0 || !listed.count || !cgroup_pids_have(&listed, pids[i]))
			continue;
		if (syscall(SYS_pidfd_send_signal, pidfd, signal, NULL, 0) < 0 && errno != ESRCH)
			result = fail_errno(err, ERROR_SYSTEM, "cannot signal process %d", pids[i]);
		fd_drop(last);
		*last = fd_take(&pidfd);
	}
	return result < 0 ? -1 : (ssize_t)batch.count;
}

/* Signals every process once. Returns 1 if there were any, 0 if not, or -1. */
static int signal_each(struct oci_arena *arena, const struct cgroup_record *record, int signal, int *last,
		       struct error *err)
{
	const char *folder = cgroup_dir_tracking(&record->dirs)->path;
	struct cgroup_pids pids;
	if (cgroup_tree_pids(arena, folder, &pids, err) < 0)
		return -1;
	if (!pids.count)
		return 0;

	/* Frozen processes cannot fork, so a list taken now is complete. */
	struct cgroup_hold hold = cgroup_freezer_hold(record);
	ssize_t done = hold.frozen ? cgroup_tree_pids(arena, folder, &pids, err) : 0;
	for (size_t at = 0; done >= 0 && at < pids.count; at += (size_t)done)
		done = signal_batch(folder, pids.items + at, pids.count - at, signal, last, err);
	cgroup_freezer_release(record, &hold);
	return done < 0 ? -1 : 1;
}

static int fail_survivors(const struct cgroup_dir *dir, struct error *err)
{
	suggest(err, "look for processes in state D, such as on a dead network filesystem, and try again");
	return fail(err, ERROR_CONTAINER_STUCK, "processes in cgroup %s outlived SIGKILL by %d seconds",
		    dir->path, KILL_TIMEOUT_MS / 1000);
}

/* Sends SIGKILL to every listed process, again and again, until none is listed. */
static int kill_in_rounds(const struct cgroup_record *record, struct error *err)
{
	struct cgroup_wait wait = cgroup_wait_start(KILL_TIMEOUT_MS);
	do {
		scoped_arena round = { 0 };
		scoped_fd last = -1;
		int found = signal_each(&round, record, SIGKILL, &last, err);
		if (found <= 0)
			return found;
		if (cgroup_freezer_thaw_v1(record, err) < 0)
			return -1;
		if (last >= 0)
			fd_wait(last, POLLIN, ROUND_TIMEOUT_MS);
	} while (cgroup_wait_left_ms(&wait));
	return fail_survivors(cgroup_dir_tracking(&record->dirs), err);
}

static int kill_at_once(const struct cgroup_record *record, const struct cgroup_dir *dir, struct error *err)
{
	int empty = cgroup_wait_event(dir->path, "populated", false, 0);
	if (empty == 0) {
		/* cgroup.kill does not exist before Linux 5.14. */
		if (cgroup_file_set(dir->path, "cgroup.kill", "1") < 0)
			return kill_in_rounds(record, err);
		if (cgroup_freezer_thaw_v1(record, err) < 0)
			return -1;
		empty = cgroup_wait_event(dir->path, "populated", false, KILL_TIMEOUT_MS);
	}
	if (empty < 0 && !cgroup_gone())
		return fail_errno(err, ERROR_SYSTEM, "cannot read %s/cgroup.events", dir->path);
	return empty ? 0 : fail_survivors(dir, err);
}

int cgroup_kill(struct oci_arena *arena, const struct cgroup_record *record, int signal, struct error *err)
{
	const struct cgroup_dir *dir = cgroup_dir_tracking(&record->dirs);
	if (!dir)
		return 0;
	if (signal == SIGKILL)
		return cgroup_dir_is_v2(dir) ? kill_at_once(record, dir, err) : kill_in_rounds(record, err);
	scoped_fd last = -1;
	return signal_each(arena, record, signal, &last, err) < 0 ? -1 : 0;
}

void cgroup_kill_others(const struct cgroup_record *record, pid_t spared)
{
	const struct cgroup_dir *dir = cgroup_dir_tracking(&record->dirs);
	scoped_arena arena = { 0 };
	struct error ignored = { 0 };
	struct cgroup_pids pids;
	if (!dir || cgroup_tree_pids(&arena, dir->path, &pids, &ignored) < 0)
		return;
	/* The oldest go first, even if the pids have wrapped, so that none sees its child die and exits. */
	struct cgroup_pids others = { 0 };
	for_each(pid, pids)
		if (*pid > spared)
			list_add(&arena, &others, *pid);
	for_each(pid, pids)
		if (*pid < spared)
			list_add(&arena, &others, *pid);
	scoped_fd last = -1;
	ssize_t done = 0;
	for (size_t at = 0; done >= 0 && at < others.count; at += (size_t)done)
		done = signal_batch(dir->path, others.items + at, others.count - at, SIGKILL, &last,
				    &ignored);
}
