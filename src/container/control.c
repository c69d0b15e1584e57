/* The operations that act on a container as it is: signals and the freezer. */
#include <signal.h>
#include <sys/pidfd.h>

#include "container/container.h"
#include "container/destroy.h"
#include "container/state/gate.h"
#include "container/state/hold.h"
#include "container/state/status.h"

int container_kill(struct runtime *rt, const char *id, int signal, bool all, struct error *err)
{
	scoped_container container = CONTAINER(rt, id);
	const struct record *record = &container.record;
	enum gate_state gate = GATE_MISSING;
	if (store_open(&container, STORE_ACT, err) < 0)
		return -1;
	/* Signalling a whole cgroup freezes it for a moment, which must not cross a pause. */
	if (all && signal != SIGKILL &&
	    (gate_look(container.dir, &gate, err) < 0 ||
	     (gate == GATE_PASSED && store_open(&container, STORE_LOCK, err) < 0)))
		return -1;
	hold_settle(&container);
	if (container_find_init(&container, err) < 0)
		return -1;

	bool alive = container.pidfd >= 0;
	int may_have_others =
		alive ? record->cgroup.dirs.count > 0 : container_may_have_leftovers(&container, err);
	if (may_have_others < 0)
		return -1;
	if (signal == SIGKILL && (alive || may_have_others) &&
	    container_terminate(&container, false, err) < 0)
		return -1;
	if (all && signal != SIGKILL && may_have_others)
		return hold_and_signal(&container, signal, err);
	if (all && !alive)
		return 0;

	if (signal == SIGKILL ? alive || may_have_others
			      : alive && pidfd_send_signal(container.pidfd, signal, NULL, 0) == 0)
		return 0;
	if (alive && errno != ESRCH)
		return fail_errno(err, ERROR_SYSTEM, "cannot signal container %s", id);
	return status_refuse(&container, STATUS_STOPPED, "signal", err);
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
