#include "sandbox/desk/desk.h"

#include <sys/socket.h>

#include "sandbox/desk/asker.h"
#include "sandbox/desk/clients.h"
#include "sandbox/desk/line.h"
#include "sandbox/guest/label.h"
#include "sys/text/json_member.h"

static const struct desk_subject *find_command(const struct desk *desk, struct oci_arena *arena, int client)
{
	const struct sandbox *sandbox = desk->sandbox;
	if (!sandbox->plan->is_kept)
		return NULL;
	pid_t init = sandbox->backend->entrance(sandbox->box).init->pid;
	pid_t shepherd = sandbox->backend->guest ? label_read(client)
						 : desk_find_shepherd(arena, sandbox->rt->proc, init, client);
	for (const struct desk_tally *tally = desk->tallies; tally && shepherd; tally = tally->next)
		if (tally->shepherd == shepherd)
			return &tally->command;
	return NULL;
}

static const char *refuse_as_too_many(const struct desk *desk)
{
	for (struct desk_tally *tally = desk->tallies; tally; tally = tally->next)
		tally->requests.unlisted++;
	return "this sandbox has made too many requests";
}

/* Returns null, or why the request is refused. Only a new one is logged, which bounds the log. */
static const char *take_request(struct desk *desk, struct oci_arena *arena,
				const struct logged_request *request)
{
	const struct sandbox *sandbox = desk->sandbox;
	if (!requests_find(&desk->requests, request)) {
		if (desk->requests.list.count == DESK_REQUESTS_MOST)
			return refuse_as_too_many(desk);
		if (request_log_add(arena, sandbox->backend->entrance(sandbox->box).folder, request) < 0)
			return "the keeper cannot store the request";
	}
	requests_add(sandbox->rt->arena, &desk->requests, request);
	for (struct desk_tally *tally = desk->tallies; tally; tally = tally->next)
		requests_add(tally->arena, &tally->requests, request);
	return NULL;
}

static const char *answer(void *context, struct oci_arena *arena, int client, struct oci_text text)
{
	struct desk *desk = context;
	struct oci_writer out = { .arena = arena, .style = OCI_COMPACT };
	struct desk_line line = desk_line_parse(arena, text.bytes, text.length);
	const char *fault = line.request.kind ? take_request(desk, arena, &line.request) : line.fault;
	oci_write_begin_object(&out);
	if (fault)
		member_text(&out, "error", fault);
	else if (line.request.kind)
		member_bool(&out, "recorded", true);
	else
		desk_write_status(&out, desk->sandbox, desk->job, find_command(desk, arena, client),
				  &desk->requests);
	oci_write_end_object(&out);
	return oci_format(arena, "%s\n", oci_writer_text(&out).bytes);
}

int desk_reserve(struct desk *desk, const struct sandbox *sandbox, struct error *err)
{
	if (!sandbox->plan->desk.is_open)
		return 0;
	desk->sandbox = sandbox;
	desk->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	return desk->listener < 0 ? fail_errno(err, ERROR_SYSTEM, "cannot make the doctor's socket") : 0;
}

void desk_open(struct desk *desk, struct loop *loop, const struct job *job)
{
	if (desk->listener < 0)
		return;
	desk->job = job;
	struct desk_clients *clients = oci_new(desk->sandbox->rt->arena, struct desk_clients, 1);
	*clients = (struct desk_clients){ loop, desk->listener, answer, desk };
	desk->clients = clients;
	desk_clients_open(clients);
}

void desk_begin_tally(struct desk *desk, struct desk_tally *tally)
{
	if (desk->listener < 0)
		return;
	tally->next = desk->tallies;
	desk->tallies = tally;
}

void desk_end_tally(struct desk *desk, const struct desk_tally *tally)
{
	struct desk_tally **link = &desk->tallies;
	while (*link && *link != tally)
		link = &(*link)->next;
	if (*link)
		*link = tally->next;
}

const struct requests *desk_copy_requests(const struct desk_tally *tally)
{
	if (!tally->requests.list.count && !tally->requests.unlisted)
		return NULL;
	struct requests *copy = oci_new(tally->arena, struct requests, 1);
	*copy = tally->requests;
	return copy;
}

void desk_close(struct desk *desk)
{
	if (desk->clients)
		desk_clients_close(desk->clients);
	desk->clients = NULL;
	desk_drop_socket(&desk->listener);
}
