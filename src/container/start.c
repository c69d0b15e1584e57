/*
 * start lets a created container's init, which waits at the gate (state/gate.h), execute its program. It may
 * be another process than the one that ran create, so it works from the stored record alone.
 */
#include "container/start.h"

#include <string.h>

#include "container/destroy.h"
#include "container/host_hooks.h"
#include "container/launch/notify.h"
#include "container/state/gate.h"
#include "container/state/status.h"
#include "sys/fd.h"

static int run_poststart_hooks(const struct container *container, struct error *err)
{
	struct oci_config config;
	if (store_load_config(container, &config, err) < 0)
		return -1;
	return container_run_hooks(container, &config.hooks, HOOK_POSTSTART, STATUS_RUNNING, err);
}

int start_run_poststart(struct container *container, struct error *err)
{
	if (!container->record.has_late_hooks || run_poststart_hooks(container, err) == 0)
		return 0;
	container_terminate(container, true, &(struct error){ 0 });
	return -1;
}

int container_start_locked(struct container *container, struct error *err)
{
	/* The socket has to be there before the program runs, as that may say READY=1 at once. */
	const char *notify_socket = container->record.notify_socket;
	scoped_fd notify = -1;
	if (notify_socket) {
		if (container_find_init(container, err) < 0)
			return -1;
		notify = notify_listen(container, err);
		if (notify < 0)
			return -1;
	}

	if (gate_release(container->dir, err) < 0) {
		/* Init may still be on its way out, and a caller who asks next must find it stopped. */
		container_terminate(container, true, &(struct error){ 0 });
		return -1;
	}

	/* The lock goes now, since a hook may call cleat, and a service may take long to get ready. */
	if (store_unlock(container, err) < 0)
		return -1;
	if (start_run_poststart(container, err) < 0)
		return -1;
	if (!notify_socket)
		return 0;
	return notify_await_ready(notify, notify_socket, container->record.pid, container->pidfd, err);
}

int container_start(struct runtime *rt, const char *id, struct error *err)
{
	scoped_container container = CONTAINER(rt, id);
	enum status status = STATUS_STOPPED;
	if (store_open(&container, STORE_LOCK, err) < 0)
		return -1;
	/* We hold the lock, so a record without a pid was left by a create that did not finish. */
	if (container.record.pid && container_status(&container, &status, err) < 0)
		return -1;
	if (status != STATUS_CREATED)
		return status_refuse(&container, status, "start", err);
	if (container_start_locked(&container, err) == 0)
		return 0;

	/* After a failed hook, the specification has the container destroyed and its poststop hooks run. */
	struct error problem = { 0 };
	if (strncmp(err->path, "hooks.", strlen("hooks.")) == 0 &&
	    container_discard(&container, &problem) < 0)
		log_warning(rt->log, "%s", problem.message);
	return -1;
}
