#include "container/state/status.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/pidfd.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/tree.h"
#include "container/state/gate.h"
#include "container/state/hold.h"
#include "sys/fd.h"
#include "sys/procfs.h"

int container_find_init(struct container *container, struct error *err)
{
	const struct record *record = &container->record;
	fd_drop(&container->pidfd);
	if (!record->pid || record_is_from_earlier_boot(record, &container->rt->host))
		return 0;

	/*
	 * In this order: if the pidfd's process still lives after its pid's start time was read, that
	 * time was its own.
	 */
	uint64_t start_time = 0;
	scoped_fd pidfd = pidfd_open(record->pid, 0);
	if (pidfd < 0 || procfs_start_time(container->rt->proc, record->pid, &start_time) < 0) {
		/* EINVAL: the number now belongs to a thread. */
		if (errno == ESRCH || errno == ENOENT || (pidfd < 0 && errno == EINVAL))
			return 0;
		return fail_errno(err, ERROR_SYSTEM, "cannot look for the process of container %s",
				  container->id);
	}
	int ended = fd_wait(pidfd, POLLIN, 0);
	if (ended < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot look for the process of container %s",
				  container->id);
	if (!ended && start_time == record->start_time)
		container->pidfd = fd_take(&pidfd);
	return 0;
}

int container_status(struct container *container, enum status *status, struct error *err)
{
	/* The gate first, so that an init that dies at it is not taken for one that has passed it. */
	enum gate_state gate = GATE_MISSING;
	if (gate_look(container->dir, &gate, err) < 0 || container_find_init(container, err) < 0)
		return -1;
	/* With no record, create has made nothing that could outlive it, or delete is all but done. */
	if ((container->contents == RECORD_NONE || container->record.deleted) && store_is_locked(container))
		return store_fail_missing(container, err);
	if (!container->record.pid) {
		/* Either create is about to start init, or it was killed. */
		*status =
			gate != GATE_MISSING || store_is_locked(container) ? STATUS_CREATING : STATUS_STOPPED;
		return 0;
	}
	if (container->pidfd < 0 || gate == GATE_MISSING) {
		*status = container->pidfd < 0 ? STATUS_STOPPED : STATUS_CREATING;
		return 0;
	}
	int paused = hold_is_paused(container, err);
	*status = paused > 0 ? STATUS_PAUSED : gate == GATE_WAITING ? STATUS_CREATED : STATUS_RUNNING;
	return paused < 0 ? -1 : 0;
}

static bool is_heir(const struct container *container, const char *id)
{
	scoped_container other = CONTAINER(container->rt, id);
	enum status status = STATUS_STOPPED;
	struct error ignored = { 0 };
	if (store_open(&other, STORE_LOOK, &ignored) < 0 || !other.record.cgroup.dirs.count)
		return false;
	return strcmp(cgroup_dir_tracking(&other.record.cgroup.dirs)->path,
		      cgroup_dir_tracking(&container->record.cgroup.dirs)->path) == 0 &&
	       container_status(&other, &status, &ignored) == 0 && status != STATUS_STOPPED;
}

int container_may_have_leftovers(const struct container *container, struct error *err)
{
	const struct record *record = &container->record;
	if (!record->pid || record->owns_pids || record->deleted || !record->cgroup.dirs.count ||
	    record_is_from_earlier_boot(record, &container->rt->host))
		return 0;
	int populated =
		cgroup_tree_populated(container->rt->arena, cgroup_dir_tracking(&record->cgroup.dirs), err);
	if (populated <= 0)
		return populated < 0 ? -1 : 1; /* a listing can miss a process that forks and exits */

	/* create takes only an empty cgroup, so if a live container has ours, nothing in it is from us. */
	struct oci_strings ids;
	if (store_list(container->rt, &ids, err) < 0)
		return -1;
	for_each(id, ids)
		if (strcmp(*id, container->id) != 0 && is_heir(container, *id))
			return 0;
	return 1;
}

int container_open_live(struct container *container, enum store_access access, const char *action,
			enum status *status, struct error *err)
{
	/* The caller may be a hook of the create that holds the lock, so that is ruled out before waiting. */
	enum gate_state gate = GATE_MISSING;
	*status = STATUS_CREATING;
	if (store_open(container, STORE_ACT, err) < 0 || gate_look(container->dir, &gate, err) < 0)
		return -1;
	if ((gate != GATE_MISSING && store_open(container, access, err) < 0) ||
	    container_status(container, status, err) < 0)
		return -1;
	if (gate == GATE_MISSING && *status != STATUS_STOPPED)
		*status = STATUS_CREATING;
	return *status == STATUS_CREATING || *status == STATUS_STOPPED
		       ? status_refuse(container, *status, action, err)
		       : 0;
}

const char *status_name(enum status status)
{
	static const char *const names[] = {
		[STATUS_CREATING] = "creating", [STATUS_CREATED] = "created", [STATUS_RUNNING] = "running",
		[STATUS_PAUSED] = "paused",     [STATUS_STOPPED] = "stopped",
	};
	return names[status];
}

int status_refuse(const struct container *container, enum status status, const char *action,
		  struct error *err)
{
	/* Engines match on these words. */
	if (status == STATUS_STOPPED)
		return fail(err, ERROR_WRONG_STATUS, "container not running: cannot %s %s, which has stopped",
			    action, container->id);
	if (status == STATUS_PAUSED && !*err->remedy)
		suggest(err, "resume it first");
	return fail(err, ERROR_WRONG_STATUS, "cannot %s container %s, which is %s", action, container->id,
		    status == STATUS_CREATING ? "still being created" : status_name(status));
}

struct oci_state container_describe(const struct container *container, enum status status)
{
	const struct record *record = &container->record;
	return (struct oci_state){
		.oci_version = OCI_VERSION_MAX, /* of the state's format, whatever the config's is */
		.id = container->id,
		.pid = status == STATUS_STOPPED ? 0 : record->pid,
		.status = status_name(status),
		.bundle = record->bundle ? record->bundle : "",
		.rootfs = record->rootfs,
		.created = record->created,
		.annotations = record->annotations,
	};
}

int container_run_hooks(const struct container *container, const struct oci_hooks *hooks, enum hook_kind kind,
			enum status status, struct error *err)
{
	if (!hooks_has(hooks, kind))
		return 0;
	/* By poststop the bundle may be gone, which must not keep a hook from cleaning up. */
	scoped_fd bundle = open(container->record.bundle, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct hook_call call = {
		.arena = container->rt->arena,
		.state = container_describe(container, status),
		.dir = bundle,
		.log = container->rt->log,
	};
	return hooks_run(hooks, kind, &call, err);
}
