#include "container/state/status.h"

#include <poll.h>
#include <string.h>
#include <sys/pidfd.h>

#include "cgroup/fs/dir.h"
#include "cgroup/fs/tree.h"
#include "container/state/gate.h"
#include "container/state/hold.h"
#include "sys/fd.h"
#include "sys/procfs.h"

static int fail_lookup(const struct container *container, struct error *err)
{
	return fail_errno(err, ERROR_SYSTEM, "cannot look for the process of container %s", container->id);
}

int container_find_init(struct container *container, struct error *err)
{
	const struct record *record = &container->record;
	fd_drop(&container->pidfd);
	if (!record->pid || record_is_from_earlier_boot(record, &container->rt->host))
		return 0;

	/*
	 * The pid may have been reused, so the order matters. The pidfd is opened, the start time is read by
	 * pid, and then the pidfd is polled. If its process still lives, that start time was its own.
	 */
	scoped_fd pidfd = pidfd_open(record->pid, 0);
	/* EINVAL means that the number now belongs to a thread. */
	if (pidfd < 0)
		return errno == ESRCH || errno == ENOENT || errno == EINVAL ? 0 : fail_lookup(container, err);
	uint64_t start_time = 0;
	if (procfs_start_time(container->rt->proc, record->pid, &start_time) < 0)
		return errno == ESRCH || errno == ENOENT ? 0 : fail_lookup(container, err);
	int ended = fd_wait(pidfd, POLLIN, 0);
	if (ended < 0)
		return fail_lookup(container, err);
	if (!ended && start_time == record->start_time)
		container->pidfd = fd_take(&pidfd);
	return 0;
}

/* For a container whose init lives, and whose gate is there. */
static int find_live_status(const struct container *container, enum gate_state gate, enum status *status,
			    struct error *err)
{
	int paused = hold_is_paused(container, err);
	if (paused < 0)
		return -1;
	if (paused)
		*status = STATUS_PAUSED;
	else
		*status = gate == GATE_WAITING ? STATUS_CREATED : STATUS_RUNNING;
	return 0;
}

int container_status(struct container *container, enum status *status, struct error *err)
{
	/*
	 * The gate is read before init is looked for. The other way round, an init that died at the gate in
	 * between would seem to be alive and past it, which means running.
	 */
	enum gate_state gate = GATE_MISSING;
	if (gate_look(container->dir, &gate, err) < 0)
		return -1;
	if (container_find_init(container, err) < 0)
		return -1;

	/*
	 * A locked folder with no live record is that of a create that has made nothing yet, or of a delete
	 * that is nearly done. Neither counts as a container.
	 */
	if ((container->contents == RECORD_NONE || container->record.deleted) && store_is_locked(container))
		return store_fail_missing(container, err);

	if (!container->record.pid) {
		/* Either create is about to start init, or it was killed before it could. */
		bool at_work = gate != GATE_MISSING || store_is_locked(container);
		*status = at_work ? STATUS_CREATING : STATUS_STOPPED;
	} else if (container->pidfd < 0) {
		*status = STATUS_STOPPED;
	} else if (gate == GATE_MISSING) {
		*status = STATUS_CREATING;
	} else {
		return find_live_status(container, gate, status, err);
	}
	return 0;
}

/* Whether the container named id has the same cgroup as container, and has not stopped. */
static bool has_taken_cgroup(const struct container *container, const char *id)
{
	scoped_container other = CONTAINER(container->rt, id);
	struct error ignored = { 0 };
	if (store_open(&other, STORE_LOOK, &ignored) < 0 || !other.record.cgroup.dirs.count)
		return false;
	const char *ours = cgroup_dir_tracking(&container->record.cgroup.dirs)->path;
	if (strcmp(cgroup_dir_tracking(&other.record.cgroup.dirs)->path, ours) != 0)
		return false;
	enum status status = STATUS_STOPPED;
	return container_status(&other, &status, &ignored) == 0 && status != STATUS_STOPPED;
}

int container_may_have_leftovers(const struct container *container, struct error *err)
{
	const struct record *record = &container->record;
	if (!record->pid || record->owns_pids || record->deleted || !record->cgroup.dirs.count ||
	    record_is_from_earlier_boot(record, &container->rt->host))
		return 0;
	int populated =
		cgroup_tree_populated(container->rt->arena, cgroup_dir_tracking(&record->cgroup.dirs), err);
	if (populated < 0)
		return -1;
	/* The cgroup may only seem empty, as a listing can miss a process that forks and exits. */
	if (!populated)
		return 1;

	/*
	 * create takes only an empty cgroup, so if another live container has this one, none of its processes
	 * are this container's.
	 */
	struct oci_strings ids;
	if (store_list(container->rt, &ids, err) < 0)
		return -1;
	for_each(id, ids)
		if (strcmp(*id, container->id) != 0 && has_taken_cgroup(container, *id))
			return 0;
	return 1;
}

int container_open_live(struct container *container, enum store_access access, const char *action,
			enum status *status, struct error *err)
{
	/*
	 * The caller may be a hook of the create that holds the lock, and would then wait for it for ever. So
	 * the lock is taken only once the gate shows that create has finished.
	 */
	*status = STATUS_CREATING;
	if (store_open(container, STORE_ACT, err) < 0)
		return -1;
	enum gate_state gate = GATE_MISSING;
	if (gate_look(container->dir, &gate, err) < 0)
		return -1;
	if (gate != GATE_MISSING && store_open(container, access, err) < 0)
		return -1;
	if (container_status(container, status, err) < 0)
		return -1;

	/* create may have finished since the gate was read, but then the lock has not been taken. */
	if (gate == GATE_MISSING && *status != STATUS_STOPPED)
		*status = STATUS_CREATING;
	if (*status == STATUS_CREATING || *status == STATUS_STOPPED)
		return status_refuse(container, *status, action, err);
	return 0;
}

static const char *status_name(enum status status)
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
	/* Engines look for the words "container not running". */
	if (status == STATUS_STOPPED)
		return fail(err, ERROR_WRONG_STATUS, "container not running: cannot %s %s, which has stopped",
			    action, container->id);
	if (status == STATUS_PAUSED)
		suggest(err, "resume it first");
	return fail(err, ERROR_WRONG_STATUS, "cannot %s container %s, which is %s", action, container->id,
		    status == STATUS_CREATING ? "still being created" : status_name(status));
}

struct oci_state container_describe(const struct container *container, enum status status)
{
	const struct record *record = &container->record;
	return (struct oci_state){
		.oci_version = OCI_VERSION_MAX, /* the version of the state's format, not the config's */
		.id = container->id,
		.pid = status == STATUS_STOPPED ? 0 : record->pid,
		.status = status_name(status),
		.bundle = record->bundle ? record->bundle : "",
		.rootfs = record->rootfs,
		.created = record->created,
		.annotations = record->annotations,
	};
}
