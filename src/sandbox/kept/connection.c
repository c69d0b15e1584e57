#include "sandbox/kept/connection.h"

#include <sys/socket.h>

#include "sandbox/keeper.h"
#include "sandbox/serve/answer.h"
#include "sandbox/serve/control.h"
#include "sandbox/serve/request.h"

struct connection {
	struct oci_arena arena; /* holds the connection itself, and its task */
	struct connections *all;
	struct connection *next;
	struct loop_source source;

	int socket; /* -1 once it has been hung up */
	bool is_owner;
	struct wire_message message; /* the one that is arriving */
	struct task *task;           /* or null */
	struct copy copy;
};

static void hang_up(struct connection *connection)
{
	if (connection->is_owner)
		connection->all->wants_close = true;
	if (connection->task && !connection->task->is_answered)
		job_abandon(&connection->task->job);
	fd_drop(&connection->socket);
}

static void tell_of_start(void *context)
{
	const struct connection *connection = context;
	answer_ok(connection->socket, NULL, NULL);
}

static void tell_of_end(void *context, const struct ending *ending, const struct error *failure)
{
	const struct connection *connection = context;
	if (failure)
		answer_error(connection->socket, failure);
	else
		answer_ended(connection->socket, ending, connection->all->site->sandbox->backend->isolation,
			     NULL);
}

static void tell_of_copy(void *context, const struct ending *ending, const struct error *failure)
{
	struct connection *connection = context;
	struct error err = { 0 };
	if (!failure && copy_finish(&connection->copy, ending, &err) < 0)
		failure = &err;
	if (failure && connection->all->wants_close)
		error_set(&err, ERROR_SANDBOX_CLOSED, 0, NULL, "the sandbox has been closed");
	copy_close(&connection->copy);
	if (failure)
		answer_error(connection->socket, *err.message ? &err : failure);
	else
		answer_ok(connection->socket, NULL, NULL);
}

/* A sandbox that is running cannot be made to hide a file, as a one-off sandbox hides its report. */
static int vet_report(struct connection *connection, struct error *err)
{
	scoped_arena arena = { 0 };
	const struct view *view = &connection->all->site->sandbox->plan->view;
	for (struct wire_field field = { 0 }; wire_next(&connection->message, &field);)
		if (view_can_change(&arena, view, field.value)) {
			suggest(err, "put it outside the sandbox's writable folders");
			return fail_at(err, ERROR_UNSAFE, "--report",
				       "commands in the sandbox could forge %s", field.value);
		}
	answer_ok(connection->socket, NULL, NULL);
	return 0;
}

static int prepare_command(struct connection *connection, struct task_request *task, struct error *err)
{
	struct oci_arena *arena = &connection->arena;
	struct wire_message *message = &connection->message;
	const struct sandbox_plan *kept = connection->all->site->sandbox->plan;
	struct sandbox_request request = { .use = USE_IN };
	if (request_read(arena, message, &request, err) < 0)
		return -1;
	if (!kept->limits.output.set)
		request_bound_output(arena, message, &request);
	task->plan = sandbox_plan_in(arena, kept, &request, err);
	const struct sandbox *sandbox = connection->all->site->sandbox;
	if (!task->plan ||
	    (sandbox->backend->vet && sandbox->backend->vet(sandbox->box, task->plan, err) < 0))
		return -1;
	if (keeper_check_streams(&(struct streams){ { message->fds[0], message->fds[1], message->fds[2] } },
				 err) < 0)
		return -1;
	for (size_t i = 0; i < STREAM_COUNT; i++)
		task->streams.fds[i] = fd_take(&message->fds[i]);
	task->measures = wire_get(message, "measures");
	task->events = (struct task_events){ tell_of_start, tell_of_end, connection };
	return 0;
}

static int check_open(struct connections *all, struct error *err)
{
	const struct sandbox_entrance *entrance = &all->site->entrance;
	if (all->wants_close || all->is_closing)
		return fail(err, ERROR_SANDBOX_CLOSED, "the sandbox %s has been closed", entrance->id);
	if (!connections_check_guards(all))
		return error_accept(err, &all->refusal);
	if (cgroup_is_frozen(&entrance->init->cgroup, &(struct error){ 0 }) <= 0)
		return 0;
	suggest(err, "resume it with `cleat resume %s`", entrance->id);
	return fail(err, ERROR_WRONG_STATUS, "the sandbox %s is paused", entrance->id);
}

static int begin_task(struct connection *connection, struct error *err)
{
	struct site *site = connection->all->site;
	struct task_request request = { .events = { .finished = tell_of_copy, .context = connection } };
	if (check_open(connection->all, err) < 0)
		return -1;
	int prepared = connection->message.type == PROTOCOL_RUN
			       ? prepare_command(connection, &request, err)
			       : copy_prepare(&connection->arena, site, &connection->message,
					      &connection->copy, &request, err);
	if (prepared < 0)
		return -1;
	connection->task = task_begin(&connection->arena, site, &request, err);
	return connection->task ? 0 : -1;
}

static int obey(struct connection *connection, struct error *err)
{
	struct wire_message *message = &connection->message;
	if (request_check(message, err) < 0)
		return -1;
	if (connection->task)
		return control_apply(&connection->task->job, message) ? 0 : -1;
	switch (message->type) {
	case PROTOCOL_CONNECT:
		connections_add(connection->all, fd_take(&message->fds[0]), false);
		if (wire_get(message, "confirm"))
			answer_ok(connection->socket, NULL, NULL);
		return 0;
	case PROTOCOL_CLOSE:
		connection->all->wants_close = true;
		return 0;
	case PROTOCOL_VET_REPORT:
		return vet_report(connection, err);
	case PROTOCOL_RUN:
	case PROTOCOL_COPY_IN:
	case PROTOCOL_COPY_OUT:
		return begin_task(connection, err);
	default:
		return request_refuse(message, err);
	}
}

/* Whatever a client sends ends at most its own connection, so this never fails. */
static int hear(void *context, short revents, struct error *unused)
{
	(void)revents;
	(void)unused;
	struct connection *connection = context;
	struct error err = { 0 };
	int whole = wire_receive(connection->socket, &connection->message, MSG_DONTWAIT);
	if (whole == 0 || (whole < 0 && errno == EAGAIN))
		return 0;
	if (whole < 0)
		error_set(&err, ERROR_NO_KEEPER, errno, NULL, "the keeper cannot read the request");
	bool is_obeyed = whole > 0 && obey(connection, &err) == 0;
	/* The client's streams and a half-made copy go before it is told. */
	wire_clear(&connection->message);
	if (is_obeyed)
		return 0;
	if (!connection->task) {
		copy_close(&connection->copy);
		answer_error(connection->socket, &err);
	}
	hang_up(connection);
	return 0;
}

static void release(struct connection *connection)
{
	struct connection **link = &connection->all->first;
	while (*link != connection)
		link = &(*link)->next;
	*link = connection->next;
	connection->all->count--;

	loop_remove(connection->all->site->loop, &connection->source);
	if (connection->task)
		task_close(connection->task);
	copy_close(&connection->copy);
	wire_clear(&connection->message);
	struct oci_arena arena = connection->arena;
	oci_arena_free(&arena);
}

static int prepare(void *context, struct loop_wait *wait, struct error *err)
{
	(void)err;
	struct connection *connection = context;
	if (connection->task ? task_is_over(connection->task) : connection->socket < 0) {
		/* The sources that go may have asked to be polled already, and the sandbox may now have to
		 * close. */
		loop_stop(connection->all->site->loop);
		hang_up(connection);
		release(connection);
		return 0;
	}
	wait->fd = connection->socket;
	wait->events = POLLIN;
	return 0;
}

void connections_add(struct connections *all, int socket, bool is_owner)
{
	if (all->count >= all->most) {
		struct error err = { 0 };
		suggest(&err, "wait for some to end, or make the sandbox with a higher `ulimit -Hn`");
		error_set(&err, ERROR_STATE, 0, NULL,
			  "the sandbox has %zu commands and clients, which is all that it can", all->count);
		answer_error(socket, &err);
		close(socket);
		return;
	}
	struct oci_arena arena = { 0 };
	struct connection *connection = oci_new(&arena, struct connection, 1);
	*connection = (struct connection){
		.arena = arena,
		.all = all,
		.next = all->first,
		.source = { prepare, hear, connection },
		.socket = socket,
		.is_owner = is_owner,
		.copy = COPY_NONE,
	};
	all->first = connection;
	all->count++;
	loop_add(all->site->loop, &connection->source);
}

void connections_abandon(struct connections *all)
{
	all->is_closing = true;
	for (struct connection *connection = all->first; connection; connection = connection->next)
		if (connection->task)
			job_abandon(&connection->task->job);
}

bool connections_have_task(const struct connections *all)
{
	for (const struct connection *connection = all->first; connection; connection = connection->next)
		if (connection->task)
			return true;
	return false;
}

bool connections_check_guards(struct connections *all)
{
	if (!*all->refusal.message && guards_check(all->guards, &all->refusal) == 0)
		return true;
	for (struct connection *connection = all->first; connection; connection = connection->next)
		if (connection->task)
			task_abort(connection->task, &all->refusal);
	return false;
}

void connections_close(struct connections *all)
{
	while (all->first)
		release(all->first);
}
