/* `cleat keeper`: the hidden command that libcleat starts. protocol/protocol.h says what it does. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/descriptors.h"
#include "cli/foreground.h"
#include "cli/kept/keep.h"
#include "libocispec/list.h"
#include "sandbox/kept/door.h"
#include "sandbox/kept/kept.h"
#include "sandbox/rehearsal.h"
#include "sandbox/serve/answer.h"
#include "sandbox/serve/once.h"
#include "sandbox/serve/request.h"

struct keeper_args {
	struct launch_options launch;
};

struct service {
	const struct call *call;
	int client;
	struct wire_message request;
	bool has_answered;
};

/* The warnings so far, one line each, or null. An answer has to fit in one packet, so they are bounded. */
static const char *collect_warnings(const struct logger *logger)
{
	enum { MOST_BYTES = 16 << 10 };
	const char *lines = "";
	for_each(warning, logger->held_warnings)
		if (strlen(lines) + strlen(warning->text) < MOST_BYTES)
			lines = oci_format(logger->arena, "%s%s\n", lines, warning->text);
	return *lines ? lines : NULL;
}

static int read_request(const struct service *service, enum sandbox_use use, struct sandbox_request *request,
			struct error *err)
{
	*request = (struct sandbox_request){
		.environment = (const char *const *)environ,
		.umask = umask(022), /* the only way to read it is to set it */
		.use = use,
	};
	if (request_read(service->call->rt->arena, &service->request, request, err) < 0)
		return -1;
	request_bound_output(service->call->rt->arena, &service->request, request);
	return 0;
}

static int make_plan(const struct service *service, const struct sandbox_request *request,
		     struct sandbox *sandbox, struct error *err)
{
	struct runtime *rt = service->call->rt;
	const struct sandbox_plan *plan = sandbox_plan(rt, request, err);
	if (!plan || backend_choose(rt, plan, sandbox, err) < 0)
		return -1;
	return descriptors_close_unpassed(rt->proc, plan->command.passed_fds, err);
}

/*
 * A child that the caller has forked may hold the connection open after the caller's death, so the caller is
 * watched too. If it cannot be, as from another pid namespace, the connection has to do.
 */
static struct supervisor *supervise_for_caller(const struct service *service, struct error *err)
{
	struct supervisor *supervisor = foreground_begin(service->call, false, err);
	if (supervisor)
		supervisor_watch_parent(supervisor, &(struct error){ 0 });
	return supervisor;
}

static int validate(const struct service *service, struct error *err)
{
	struct sandbox_request request;
	struct sandbox sandbox;
	if (read_request(service, FOR_WALLS, &request, err) < 0)
		return -1;
	return make_plan(service, &request, &sandbox, err);
}

static int check(const struct service *service, struct error *err)
{
	struct sandbox_request request;
	struct sandbox sandbox;
	if (read_request(service, FOR_WALLS, &request, err) < 0)
		return -1;
	rehearsal_prepare(service->call->rt->arena, &request);
	if (make_plan(service, &request, &sandbox, err) < 0)
		return -1;
	struct supervisor *supervisor = supervise_for_caller(service, err);
	return supervisor ? rehearsal_run(supervisor, &sandbox, err) : -1;
}

static int run_once(struct service *service, struct error *err)
{
	struct sandbox_request request;
	struct sandbox sandbox;
	struct ending ending;
	if (read_request(service, USE_ONCE, &request, err) < 0 ||
	    make_plan(service, &request, &sandbox, err) < 0)
		return -1;
	struct supervisor *supervisor = supervise_for_caller(service, err);
	const int *fds = service->request.fds;
	if (!supervisor || once_run(supervisor, &sandbox, service->client,
				    (struct streams){ { fds[0], fds[1], fds[2] } }, &ending, err) < 0)
		return -1;
	wire_clear(&service->request);
	answer_ended(service->client, &ending, sandbox.backend->isolation,
		     collect_warnings(service->call->logger));
	service->has_answered = true;
	return 0;
}

static bool tell_of_sandbox(void *context, const char *id)
{
	struct service *service = context;
	service->has_answered = true;
	return answer_ok(service->client, id, collect_warnings(service->call->logger));
}

static int open_kept(struct service *service, struct error *err)
{
	struct sandbox_request request;
	struct sandbox sandbox;
	if (read_request(service, USE_KEEP, &request, err) < 0 ||
	    make_plan(service, &request, &sandbox, err) < 0)
		return -1;
	const char *name = wire_get(&service->request, "name");
	struct supervisor *supervisor =
		name ? keep_supervise(service->call, sandbox.plan, err) : supervise_for_caller(service, err);
	if (!supervisor)
		return -1;
	/* A sandbox with a name outlives the caller, whose child its keeper therefore must not be. */
	pid_t keeper = name ? fork() : 0;
	if (keeper < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot start the keeper");
	if (keeper > 0)
		_exit(0);
	struct kept_request kept = { name, service->client, .ready = tell_of_sandbox, .context = service };
	return kept_run(supervisor, &sandbox, &kept, &(struct ending){ 0 }, err);
}

static int attach(struct service *service, struct error *err)
{
	const char *name = wire_get(&service->request, "name");
	scoped_fd keeper = door_connect(service->call->rt, name, err);
	if (keeper < 0)
		return -1;
	scoped_wire connect = { PROTOCOL_CONNECT };
	scoped_wire answer = { 0 };
	wire_add(&connect, "confirm", "");
	if (wire_send(keeper, &connect, &service->client, 1, 0) < 0 || wire_await(keeper, &answer) < 0)
		return door_fail_closed(service->call->rt, name, err);
	if (answer.type != PROTOCOL_OK) {
		wire_send(service->client, &answer, NULL, 0, 0);
		service->has_answered = true;
		return 0;
	}
	answer_ok(service->client, name, NULL);
	service->has_answered = true;
	return 0;
}

static int serve(struct service *service, struct error *err)
{
	if (wire_await(service->client, &service->request) < 0) {
		suggest(err, "this command is for libcleat; use `cleat sandbox`");
		return fail_errno(err, ERROR_NO_KEEPER, "cannot read a request from standard input");
	}
	if (request_check(&service->request, err) < 0 || runtime_open(service->call->rt, err) < 0)
		return -1;
	switch (service->request.type) {
	case PROTOCOL_VALIDATE:
		return validate(service, err);
	case PROTOCOL_CHECK:
		return check(service, err);
	case PROTOCOL_RUN:
		return run_once(service, err);
	case PROTOCOL_OPEN:
		return open_kept(service, err);
	case PROTOCOL_ATTACH:
		return attach(service, err);
	default:
		return request_refuse(&service->request, err);
	}
}

static int run(const struct call *call, struct error *err)
{
	struct service service = { call, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STREAM_COUNT) };
	scoped_fd null = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (service.client < 0 || null < 0 || dup2(null, STDIN_FILENO) < 0)
		return fail_errno(err, ERROR_SYSTEM, "cannot take the connection from standard input");
	int result = serve(&service, err);
	wire_clear(&service.request);
	if (service.has_answered)
		return result;
	if (result < 0)
		answer_error(service.client, err);
	else
		answer_ok(service.client, NULL, NULL);
	return result;
}

static struct launch_options *launch(void *args)
{
	return &((struct keeper_args *)args)->launch;
}

static bool may_pass_fds(const void *args)
{
	(void)args;
	return true;
}

/* It opens the runtime itself, so that a failure to do so reaches the client too. */
const struct command keeper_command = {
	.name = PROTOCOL_COMMAND,
	.args_size = sizeof(struct keeper_args),
	.standalone = true,
	.claims_root_later = true,
	.launch = launch,
	.may_pass_fds = may_pass_fds,
	.run = run,
};
