#include <string.h>

#include "container/create.h"
#include "container/destroy.h"
#include "container/launch/notify.h"
#include "container/state/gate.h"
#include "container/state/status.h"
#include "sys/fd.h"

/* The specification: if one fails, the container is stopped. The caller then destroys it. */
int create_run_poststart(struct container *container, struct error *err)
{
	struct oci_config config;
	if (!container->record.has_late_hooks ||
	    (store_load_config(container, &config, err) == 0 &&
	     container_run_hooks(container, &config.hooks, HOOK_POSTSTART, STATUS_RUNNING, err) == 0))
		return 0;
	container_terminate(container, true, &(struct error){ 0 });
	return -1;
}

int container_start_own(struct container *container, struct error *err)
{
	const char *notify_socket = container->record.notify_socket;
	scoped_fd notify = -1;
	if (notify_socket &&
	    (container_find_init(container, err) < 0 || (notify = notify_listen(container, err)) < 0))
		return -1;
	if (gate_open(container->dir, err) < 0) {
		/* So that the caller, who may ask next, finds it stopped. */
		container_terminate(container, true, &(struct error){ 0 });
		return -1;
	}

	/* Hooks may call us, and a service may take its time to get ready. */
	if (store_unlock(container, err) < 0 || create_run_poststart(container, err) < 0)
		return -1;
	return notify_socket ? notify_await_ready(notify, notify_socket, container->record.pid,
						  container->pidfd, err)
			     : 0;
}

int container_start(struct runtime *rt, const char *id, struct error *err)
{
	scoped_container container = CONTAINER(rt, id);
	enum status status = STATUS_STOPPED;
	if (store_open(&container, STORE_LOCK, err) < 0 ||
	    (container.record.pid && container_status(&container, &status, err) < 0))
		return -1;
	if (status != STATUS_CREATED)
		return status_refuse(&container, status, "start", err);
	if (container_start_own(&container, err) == 0)
		return 0;

	/* After a failed hook, the specification has the container destroyed and its poststop hooks run. */
	struct error problem = { 0 };
	if (strncmp(err->path, "hooks.", strlen("hooks.")) == 0 &&
	    container_discard(&container, &problem) < 0)
		log_warning(rt->log, "%s", problem.message);
	return -1;
}
