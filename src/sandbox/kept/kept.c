#include "sandbox/kept/kept.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/param.h>

#include "container/state/keeper_lock.h"
#include "sandbox/kept/connection.h"
#include "sandbox/kept/door.h"
#include "sys/clock.h"

/* What a task may need, in descriptors or in slots of the loop, which poll counts against the same limit. */
enum { DESCRIPTORS_FOR_EACH = 20, DESCRIPTORS_FOR_KEEPER = 32 };

/* How long a sandbox that has ended may take to answer its tasks. They are killed, so it is ample. */
#define LAST_ANSWERS_NS (2 * SECOND_NS)
#define INIT_NOTICE_NS (500 * MILLISECOND_NS)

struct kept {
	struct site site;
	struct connections connections;
	struct job *job;
	int door;
	struct guards guards;
	uint64_t answers_end; /* once the sandbox has ended: when to stop waiting for tasks */
};

static uint64_t idle_end(const struct kept *kept)
{
	struct sandbox_limit idle = kept->site.sandbox->plan->limits.idle_timeout;
	if (!idle.set || kept->site.commands_running || idle.value > LOOP_NEVER - kept->site.last_used)
		return LOOP_NEVER;
	return kept->site.last_used + idle.value;
}

static bool has_answered_all(const struct kept *kept)
{
	return !kept->site.commands_running || clock_now_ns() >= kept->answers_end;
}

static int prepare(void *context, struct loop_wait *wait, struct error *err)
{
	struct kept *kept = context;
	if (kept->connections.is_closing) {
		wait->deadline = kept->answers_end;
		if (has_answered_all(kept))
			loop_stop(kept->site.loop);
		return 0;
	}
	if (kept->connections.wants_close || clock_now_ns() >= idle_end(kept)) {
		kept->connections.wants_close = true;
		return kept->job->ended ? 0 : limits_reach(&kept->job->limits, LIMIT_NONE, err);
	}
	*wait = (struct loop_wait){ kept->door, POLLIN, idle_end(kept) };
	return 0;
}

static int let_client_in(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	struct kept *kept = context;
	int client = door_accept(kept->door, kept->site.sandbox->rt->proc);
	if (client >= 0)
		connections_add(&kept->connections, client, false);
	return 0;
}

/* A mount that has gone wakes us, but one that has been renamed does not, and has to be looked for. */
static int watch_guards(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	struct kept *kept = context;
	if (!kept->guards.can_be_lost || *kept->connections.refusal.message)
		return 0;
	if (connections_have_task(&kept->connections)) {
		if (clock_now_ns() >= kept->guards.next_check &&
		    !connections_check_guards(&kept->connections))
			loop_stop(kept->site.loop);
		wait->deadline = kept->guards.next_check;
	}
	wait->fd = kept->guards.mounts;
	wait->events = POLLPRI;
	return 0;
}

static int take_lost_mount(void *context, short revents, struct error *err)
{
	(void)revents;
	(void)err;
	struct kept *kept = context;
	connections_check_guards(&kept->connections);
	return 0;
}

static int answer_last_tasks(struct kept *kept, struct error *err)
{
	kept->answers_end = clock_now_ns() + LAST_ANSWERS_NS;
	connections_abandon(&kept->connections);
	while (!has_answered_all(kept))
		if (loop_run(kept->site.loop, err) < 0)
			return -1;
	return 0;
}

static int serve(struct supervisor *supervisor, struct kept *kept, const struct kept_request *request,
		 struct ending *ending, struct error *err)
{
	kept->site.last_used = clock_now_ns();
	kept->connections.wants_close = !request->ready(request->context, kept->site.entrance.id);
	if (request->client >= 0)
		connections_add(&kept->connections, request->client, !request->name);

	struct loop_source guard_source = { watch_guards, take_lost_mount, kept };
	struct loop_source source = { prepare, let_client_in, kept };
	loop_add(&supervisor->loop, &guard_source);
	loop_add(&supervisor->loop, &source);
	int result = supervisor_wait(supervisor, kept->job, ending, err);
	if (result == 0)
		result = answer_last_tasks(kept, err);
	loop_remove(&supervisor->loop, &source);
	loop_remove(&supervisor->loop, &guard_source);
	fd_drop(&kept->guards.mounts);
	connections_close(&kept->connections);
	/* Forks are refused, and memory runs out, in a command's cgroup. Only v2 adds those to the whole. */
	ending->denials[DENIAL_PIDS] = MAX(ending->denials[DENIAL_PIDS], kept->site.refused_forks);
	if (ending->limit == LIMIT_MEMORY && !kept->site.sandbox->backend->guest)
		ending->limit = LIMIT_NONE;
	return result;
}

/* The sandbox has been built, so its commands keep the lower limit. */
static int count_connections(const struct sandbox_plan *plan, size_t *most, struct error *err)
{
	struct rlimit before;
	size_t for_each_task = DESCRIPTORS_FOR_EACH;
	for_each(bind, plan->view.binds)
		for_each_task += bind->writable; /* for the watch on its denials */
	if (fd_raise_limit(&before) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot raise the limit on descriptors");
	if (before.rlim_max < DESCRIPTORS_FOR_KEEPER + 2 * for_each_task) {
		suggest(err, "raise `ulimit -Hn`");
		return fail(err, ERROR_HOST, "a keeper may open too few descriptors");
	}
	*most = (size_t)(before.rlim_max - DESCRIPTORS_FOR_KEEPER) / for_each_task;
	return 0;
}

/* The lock and the door come before the start, which is when other commands are let in to look for them. */
static int start_and_serve(struct supervisor *supervisor, const struct sandbox *sandbox,
			   const struct kept_request *request, struct services *services,
			   struct ending *ending, struct error *err)
{
	struct kept kept = { .site = { sandbox, sandbox->backend->entrance(sandbox->box), &supervisor->loop,
				       services } };
	kept.connections.site = &kept.site;
	kept.connections.guards = &kept.guards;
	if (count_connections(sandbox->plan, &kept.connections.most, err) < 0 ||
	    keeper_lock_take(kept.site.entrance.folder, err) < 0)
		return -1;
	kept.door = request->name ? door_open(kept.site.entrance.folder, err) : -1;
	if (request->name && kept.door < 0)
		return -1;
	kept.site.job = kept.job = services_spawn(services, &supervisor->loop, err);
	if (!kept.job) {
		fd_drop(&kept.door);
		return -1;
	}
	/* Init ends at the first signal that asks it to, unless it is paused. */
	kept.job->request.plan.kill_after = INIT_NOTICE_NS;
	/* A keeper stays for long, and must not keep the caller's filesystem from being unmounted. */
	if (chdir("/") < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot leave the current folder");
	if (guards_open(&kept.guards, &kept.site, err) < 0)
		return -1;
	return serve(supervisor, &kept, request, ending, err);
}

static enum keeper_attempt build_and_serve(struct supervisor *supervisor, const struct sandbox *sandbox,
					   const struct kept_request *request, struct ending *ending,
					   struct error *err)
{
	scoped_fd null = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (null < 0) {
		error_set(err, ERROR_SYSTEM, errno, NULL, "cannot open /dev/null");
		return ATTEMPT_FAILED;
	}
	struct sandbox_opening opening = { { { null, null, null } }, request->measures, request->name };
	scoped_services services = SERVICES_NOT_STARTED(sandbox);
	if (keeper_open(&services, &opening, err) < 0) {
		if (err->code == ERROR_CONTAINER_EXISTS)
			suggest(err, "use it with --in, or remove it with `cleat delete --force %s`",
				request->name);
		return ATTEMPT_NEVER_BEGAN;
	}
	struct tally tally = { sandbox->rt->arena, sandbox->plan };
	services_begin_tally(&services, &tally);
	int result = start_and_serve(supervisor, sandbox, request, &services, ending, err);
	keeper_close(&services, &tally, ending);
	services_account(&services, &tally, ending, result < 0 ? err : NULL);
	return keeper_judge(&services, result);
}

int kept_run(struct supervisor *supervisor, struct sandbox *sandbox, const struct kept_request *request,
	     struct ending *ending, struct error *err)
{
	/* Otherwise the heap would grow and shrink for each command's buffers. */
	mallopt(M_TRIM_THRESHOLD, 512 << 10);
	if (keeper_make_state_folder(sandbox, err) < 0)
		return -1;
	enum keeper_attempt attempt = ATTEMPT_NEVER_BEGAN;
	do
		attempt = build_and_serve(supervisor, sandbox, request, ending, err);
	while (attempt == ATTEMPT_NEVER_BEGAN && backend_step_up(sandbox, err));
	return attempt == ATTEMPT_SUCCEEDED ? 0 : -1;
}
