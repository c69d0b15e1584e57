#include "container/dying.h"

#include <poll.h>

#include "container/state/status.h"
#include "sys/fd.h"
#include "sys/task.h"

/*
 * An exiting init loses its namespaces early, and may then take seconds to free its memory and to see the
 * other processes out. One that has been killed but has not run yet gets a moment to show it.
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
