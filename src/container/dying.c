#include "container/dying.h"

#include <poll.h>

#include "container/state/status.h"
#include "sys/fd.h"
#include "sys/task.h"

/*
 * A poll of the pidfd is not enough. An exiting init loses its namespaces early, but may take seconds more to
 * free its memory and wait for the other processes. The first poll gives an init that has been killed time to
 * begin its exit, and the last catches one that ended while its state was being read.
 */
static bool is_dying(const struct container *container)
{
	enum { KILL_DELAY_MS = 100 };
	return fd_wait(container->pidfd, POLLIN, KILL_DELAY_MS) > 0 ||
	       task_is_exiting(container->rt->proc, container->record.pid) ||
	       fd_wait(container->pidfd, POLLIN, 0) > 0;
}

void dying_explain(const struct container *container, const char *action, struct error *err)
{
	if (error_kind(err) == ERROR_KIND_CONFIG || !is_dying(container))
		return;
	*err = (struct error){ 0 };
	status_refuse(container, STATUS_STOPPED, action, err);
}
