#include "sandbox/keeper.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "container/tmp_root.h"
#include "sandbox/kept/sole.h"
#include "sandbox/locate.h"
#include "sandbox/passed_fds.h"
#include "sys/file.h"

int keeper_check_streams(const struct streams *streams, struct error *err)
{
	static const char *const names[STREAM_COUNT] = { "input", "output", "error" };
	for (size_t i = 0; i < STREAM_COUNT; i++) {
		struct stat st;
		if (fstat(streams->fds[i], &st) == 0 && S_ISDIR(st.st_mode)) {
			suggest(err, "share it with --ro or --rw");
			return fail(err, ERROR_UNSAFE, "standard %s is a folder", names[i]);
		}
	}
	return 0;
}

static int make_fallback(const struct runtime *rt, const char *planned, struct error *err)
{
	const char *made = planned;
	if (tmp_root_make(rt->arena, &rt->host, &made, err) < 0)
		return -1;
	if (strcmp(made, planned) == 0)
		return 0;
	suggest(err, "try again");
	return fail(err, ERROR_STATE_FOLDER, "someone has just taken the name %s", planned);
}

int keeper_make_state_folder(const struct sandbox *sandbox, struct error *err)
{
	struct runtime *rt = sandbox->rt;
	const char *fallback = sandbox->plan->view.missing_fallback;
	if (fallback && make_fallback(rt, fallback, err) < 0)
		return -1;
	if (!sandbox->plan->lacks_state_folder && !rt->root_is_unclaimed)
		return 0;
	const char *planned = rt->root;
	if (runtime_claim_root(rt, err) < 0)
		return -1;
	/* Someone has just taken the name. A view that would not show that one does not show its spare. */
	if (rt->root != planned && !sandbox->plan->view.hides_state_folder &&
	    strcmp(planned, sandbox->plan->state_folder) == 0)
		return 0;

	/* The name may be taken by something that leads nowhere, which file_make_dirs accepts. */
	if (file_make_dirs(rt->root, 0700) < 0 || access(rt->root, F_OK) < 0) {
		suggest(err, "choose another with --root");
		return fail_errno(err, ERROR_STATE_FOLDER, "cannot make the state folder %s", rt->root);
	}
	/* While the name was free, a link may have come or gone, and the plan would then hide another path.
	 */
	struct location made = locate_on_host(&(struct locator){ rt->arena }, rt->root);
	if (strcmp(made.path, sandbox->plan->state_folder) == 0)
		return 0;
	suggest(err, "choose another with --root");
	return fail(err, ERROR_STATE_FOLDER, "the state folder %s has moved", rt->root);
}

int keeper_open(struct services *services, const struct sandbox_opening *opening, struct error *err)
{
	const struct sandbox *sandbox = services->sandbox;
	struct sandbox_opening complete = *opening;
	if (sandbox->plan->desk.is_open)
		complete.desk = &services->desk.listener;
	if (services_reserve(services, err) < 0 || sandbox->backend->open(sandbox->box, &complete, err) < 0)
		return -1;
	if (services_start(services, err) == 0)
		return 0;
	sandbox->backend->close(sandbox->box);
	return -1;
}

void keeper_close(struct services *services, struct tally *tally, const struct ending *ending)
{
	services->sandbox->backend->close(services->sandbox->box);
	/* A command that a limit has ended gets no more time. */
	if (!ending->limit)
		network_flush(&services->network);
	services_end_tally(services, tally);
}

static int run_command(struct supervisor *supervisor, struct services *services,
		       const struct keeper_request *request, struct relay_sides sides, struct ending *ending,
		       struct error *err)
{
	const struct sandbox *sandbox = services->sandbox;
	struct job *job = services_spawn(services, &supervisor->loop, err);
	if (!job)
		return -1;
	passed_fds_let_go(sandbox->plan->command.passed_fds);
	if (sandbox->backend->guest) {
		struct site site = { sandbox, sandbox->backend->entrance(sandbox->box), &supervisor->loop,
				     services, job };
		struct task_request task = { sandbox->plan, .streams = request->streams,
					     .events = { request->started, .context = request->context },
					     .sides = sides };
		return sole_run(supervisor, &site, task, ending, err);
	}
	job->request.sides = sides;
	if (request->started)
		request->started(request->context);
	return supervisor_wait(supervisor, job, ending, err);
}

enum keeper_attempt keeper_judge(const struct services *services, int result)
{
	if (result == 0)
		return ATTEMPT_SUCCEEDED;
	return services->has_started ? ATTEMPT_FAILED : ATTEMPT_NEVER_BEGAN;
}

static enum keeper_attempt build_and_run(struct supervisor *supervisor, const struct sandbox *sandbox,
					 const struct keeper_request *request, struct relay_sides sides,
					 struct ending *ending, struct error *err)
{
	struct sandbox_opening opening = { request->streams, request->measures || sandbox->plan->explains };
	/* Around a guest, the container gets none of the caller's streams. */
	scoped_fd null = sandbox->backend->guest ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
	if (sandbox->backend->guest)
		opening.streams = (struct streams){ { null, null, null } };
	scoped_services services = SERVICES_NOT_STARTED(sandbox);
	struct tally tally = { sandbox->rt->arena, sandbox->plan };
	int result = keeper_open(&services, &opening, err);
	if (result == 0) {
		services_begin_tally(&services, &tally);
		result = run_command(supervisor, &services, request, sides, ending, err);
		keeper_close(&services, &tally, ending);
	}
	services_account(&services, &tally, ending, result < 0 ? err : NULL);
	return keeper_judge(&services, result);
}

int keeper_run(struct supervisor *supervisor, struct sandbox *sandbox, const struct keeper_request *request,
	       struct ending *ending, struct error *err)
{
	*ending = (struct ending){ 0 };
	if (keeper_check_streams(&request->streams, err) < 0)
		return -1;
	if (sandbox->plan->die_with_parent && supervisor_watch_parent(supervisor, err) < 0)
		return sandbox_blame_option(&sandbox->plan->choices, "dieWithParent", err);
	if (keeper_make_state_folder(sandbox, err) < 0)
		return -1;
	__attribute__((cleanup(passed_fds_close))) struct relay_sides sides = { 0 };
	if (passed_fds_open(sandbox->rt->arena, sandbox->plan->command.passed_fds, &sides, err) < 0)
		return -1;
	enum keeper_attempt attempt = ATTEMPT_NEVER_BEGAN;
	do
		attempt = build_and_run(supervisor, sandbox, request, sides, ending, err);
	while (attempt == ATTEMPT_NEVER_BEGAN && backend_step_up(sandbox, err));
	return attempt == ATTEMPT_SUCCEEDED ? 0 : -1;
}
