/* kill, pause and resume. */
#include <signal.h>
#include <sys/pidfd.h>

#include "container/container.h"
#include "container/destroy.h"
#include "container/state/gate.h"
#include "container/state/hold.h"
#include "container/state/status.h"

/*
 * Signalling a whole cgroup freezes and thaws it, which would undo a pause that came in between, so that
 * takes the lock. It is not taken before the container has started, when a create or start may hold it.
 */
static int lock_if_started(struct container *container, struct error *err)
{
	enum gate_state gate = GATE_MISSING;
	if (gate_look(container->dir, &gate, err) < 0)
		return -1;
	return gate == GATE_PASSED ? store_open(container, STORE_LOCK, err) : 0;
}

static int signal_init(const struct container *container, int signal, struct error *err)
{
	if (pidfd_send_signal(container->pidfd, signal, NULL, 0) == 0)
		return 0;
	if (errno == ESRCH)
		return status_refuse(container, STATUS_STOPPED, "signal", err);
	return fail_errno(err, ERROR_SYSTEM, "cannot signal container %s", container->id);
}

int container_kill(struct runtime *rt, const char *id, int signal, bool all, struct error *err)
{
	scoped_container container = CONTAINER(rt, id);
	if (store_open(&container, STORE_ACT, err) < 0)
		return -1;
	if (all && signal != SIGKILL && lock_if_started(&container, err) < 0)
		return -1;
	hold_recover(&container);
	if (container_find_init(&container, err) < 0)
		return -1;

	bool alive = container.pidfd >= 0;
	int may_have_others = alive ? container.record.cgroup.dirs.count > 0
				    : container_may_have_leftovers(&container, err);
	if (may_have_others < 0)
		return -1;

	/* SIGKILL ends every process of the container, with or without --all. */
	if (signal == SIGKILL && (alive || may_have_others))
		return container_terminate(&container, false, err);
	if (all && may_have_others)
		return hold_and_signal(&container, signal, err);
	if (alive)
		return signal_init(&container, signal, err);
	return all ? 0 : status_refuse(&container, STATUS_STOPPED, "signal", err);
}

static int set_frozen(struct runtime *rt, const char *id, bool frozen, struct error *err)
{
	const char *action = frozen ? "pause" : "resume";
	scoped_container container = CONTAINER(rt, id);
	enum status status = STATUS_STOPPED;
	if (container_open_live(&container, STORE_LOCK, action, &status, err) < 0)
		return -1;
	if ((status == STATUS_PAUSED) == frozen)
		return fail(err, ERROR_WRONG_STATUS, "cannot %s container %s, which is %s paused", action, id,
			    frozen ? "already" : "not");
	hold_await(&container);
	return cgroup_freeze(&container.record.cgroup, frozen, err);
}

int container_pause(struct runtime *rt, const char *id, struct error *err)
{
	return set_frozen(rt, id, true, err);
}

int container_resume(struct runtime *rt, const char *id, struct error *err)
{
	return set_frozen(rt, id, false, err);
}
