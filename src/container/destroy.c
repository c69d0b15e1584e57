#include "container/destroy.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>

#include "cgroup/fs/wait.h"
#include "container/container.h"
#include "container/host_hooks.h"
#include "container/state/hold.h"
#include "container/state/keeper_lock.h"
#include "container/state/status.h"
#include "sys/fd.h"
#include "sys/procfs.h"

enum { USUAL_EXIT_MS = 100, EXIT_WAIT_SECONDS = 30 };

static int kill_by_cgroup(const struct container *container, struct error *err)
{
	const struct record *record = &container->record;
	const struct runtime *rt = container->rt;
	/*
	 * The namespace is opened by pid, and only then is init checked to be alive. If it is, the pid had
	 * not been reused, and the namespace is the container's.
	 */
	const char *path = oci_format(rt->arena, "%d/ns/pid", record->pid);
	scoped_fd pid_namespace = record->owns_pids ? procfs_follow(rt->proc, path, O_RDONLY) : -1;
	bool alive = container->pidfd >= 0 && fd_wait(container->pidfd, POLLIN, 0) == 0;
	if (!alive)
		fd_drop(&pid_namespace);
	pid_t init = alive ? record->pid : 0;
	if (cgroup_recall(rt->arena, rt->proc, &record->cgroup, init, pid_namespace, err) < 0)
		return -1;
	return hold_and_signal(container, SIGKILL, err);
}

/*
 * Returns 1 if killing init may not be enough, 0 if it is, or -1. All processes of a pid namespace end with
 * its init, unless they are frozen. Without one, only the cgroup knows which processes are left.
 */
static int needs_cgroup_kill(const struct container *container, struct error *err)
{
	if (container->pidfd < 0)
		return container_may_have_leftovers(container, err);
	if (container->record.owns_pids)
		return cgroup_is_frozen(&container->record.cgroup, err);
	return 1;
}

static int await_exit(const struct container *container, struct error *err)
{
	int ended = fd_wait(container->pidfd, POLLIN, USUAL_EXIT_MS);
	if (ended == 0) {
		/*
		 * The exit may be slow because a process is in a frozen v1 cgroup, one that the container
		 * made or that the process was moved to.
		 */
		if (kill_by_cgroup(container, err) < 0)
			return -1;
		ended = fd_wait(container->pidfd, POLLIN, EXIT_WAIT_SECONDS * 1000);
	}
	if (ended < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot wait for container %s", container->id);
	if (ended)
		return 0;
	suggest(err,
		"look for a process of it that is stuck in the kernel, or that its parent has not reaped");
	return fail(err, ERROR_CONTAINER_STUCK, "container %s is still there %d s after SIGKILL",
		    container->id, EXIT_WAIT_SECONDS);
}

int container_terminate(struct container *container, bool wait, struct error *err)
{
	if (container_find_init(container, err) < 0)
		return -1;
	bool alive = container->pidfd >= 0;
	if (alive && pidfd_send_signal(container->pidfd, SIGKILL, NULL, 0) < 0 && errno != ESRCH)
		return fail_errno(err, ERROR_SYSTEM, "cannot kill container %s", container->id);

	int by_cgroup = needs_cgroup_kill(container, err);
	if (by_cgroup < 0)
		return -1;
	if (by_cgroup && kill_by_cgroup(container, err) < 0)
		return -1;
	return alive && wait ? await_exit(container, err) : 0;
}

static void run_poststop(struct container *container, const struct oci_hooks *hooks)
{
	/*
	 * With no pid in the record, create stopped before it ran any hook, and the stored config may be half
	 * written.
	 */
	struct oci_config config;
	struct error err = { 0 };
	if (!container->record.has_late_hooks || !container->record.pid)
		return;
	if (!hooks && store_load_config(container, &config, &err) < 0) {
		log_warning_at(container->rt->log, "hooks.poststop", "not run: %s", err.message);
		return;
	}
	if (!hooks)
		hooks = &config.hooks;
	if (!hooks_has(hooks, HOOK_POSTSTOP))
		return;

	/*
	 * The hooks must find the container deleted, but the record has to outlast them, so that another
	 * delete runs them if this one is killed. The record is therefore only marked. If it cannot be saved,
	 * as in a full state folder, the hooks run all the same.
	 */
	container->record.deleted = true;
	store_save(container, &(struct error){ 0 });
	container_run_hooks(container, hooks, HOOK_POSTSTOP, STATUS_STOPPED, &err);
}

static int remove_host_objects(struct container *container, struct error *err)
{
	const struct record *record = &container->record;
	if (record->deleted || record_is_from_earlier_boot(record, &container->rt->host))
		return 0;
	if (container_terminate(container, true, err) < 0)
		return -1;
	if (cgroup_remove(container->rt->arena, &record->cgroup, err) < 0)
		return -1;
	return rdt_remove(&record->rdt, err);
}

int container_destroy(struct container *container, const struct oci_hooks *hooks, struct error *err)
{
	if (container->contents == RECORD_READ) {
		if (remove_host_objects(container, err) < 0)
			return -1;
		run_poststop(container, hooks);
	}
	return store_remove(container, err);
}

static int check_deletable(struct container *container, struct error *err)
{
	enum status status = STATUS_STOPPED;
	if (container->record.pid && !container->record.deleted &&
	    container_status(container, &status, err) < 0)
		return -1;
	if (status != STATUS_RUNNING && status != STATUS_PAUSED)
		return 0;
	status_refuse(container, status, "delete", err);
	suggest(err, "stop it first, or use --force");
	return -1;
}

/* Reads the record. If it has no pid yet and a create holds the lock, this waits for the pid to appear. */
static int await_pid(struct container *container, struct error *err)
{
	enum { PATIENCE_MS = 10000 };
	struct cgroup_wait wait = cgroup_wait_start(PATIENCE_MS);
	while (store_open(container, STORE_ACT, err) == 0)
		if (container->record.pid || !store_is_locked(container) || !cgroup_wait_pause(&wait))
			return 0;
	return -1;
}

/*
 * Opens and locks the container for a forced delete. A create or start may hold the lock while it waits for
 * this very container, so the container is killed first. A damaged record causes only a warning.
 */
static int open_by_force(struct container *container, struct error *err)
{
	if (await_pid(container, err) == 0) {
		if (container_terminate(container, false, err) < 0)
			return -1;
	} else if (container->contents != RECORD_DAMAGED) {
		return -1;
	}

	if (store_open(container, STORE_LOCK, err) < 0) {
		if (container->contents != RECORD_DAMAGED || err->code != ERROR_RECORD_UNREADABLE)
			return -1;
		log_warning(container->rt->log, "%s: its processes and cgroups, if any, are left",
			    err->message);
	}
	*err = (struct error){ 0 };
	return 0;
}

int container_delete(struct runtime *rt, const char *id, bool force, struct error *err)
{
	scoped_container container = CONTAINER(rt, id);
	if (force) {
		if (open_by_force(&container, err) < 0)
			return err->code == ERROR_CONTAINER_NOT_FOUND ? 0 : -1;
	} else {
		if (store_open(&container, STORE_LOCK, err) < 0)
			return -1;
		if (check_deletable(&container, err) < 0)
			return -1;
	}
	scoped_fd keeper = container.record.kept ? keeper_lock_open(container.dir, ".") : -1;
	if (container_destroy(&container, NULL, err) < 0)
		return -1;
	/* A keeper exits once it has told its clients, and has had the folder's lock to find it deleted. */
	container_close(&container);
	keeper_lock_is_free(keeper, KEEPER_EXIT_MS);
	return 0;
}

bool container_discard_abandoned(struct container *container)
{
	/* create holds the folder's lock until the keeper has its own. */
	struct error err = { 0 };
	if (store_open(container, STORE_ACT, &err) < 0 || !container->record.kept ||
	    store_is_locked(container))
		return false;
	scoped_fd keeper = keeper_lock_open(container->dir, ".");
	if (!keeper_lock_is_free(keeper, 0))
		return false;
	if (container_discard(container, &err) < 0)
		log_debug(container->rt->log, "the abandoned sandbox %s stays: %s", container->id,
			  err.message);
	return true;
}

int container_discard(struct container *container, struct error *err)
{
	if (store_resume(container, err) < 0)
		return err->code == ERROR_CONTAINER_NOT_FOUND ? 0 : -1;
	return container_destroy(container, NULL, err);
}
